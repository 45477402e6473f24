// L2 and GM, which all cores share. Each serves requests in the order of their arrival. Times are in nanoseconds.
#pragma once

#include "costs.h"
#include "figures.h"
#include "program.h"

namespace aqemu::timing {

struct Request {
    double at;
    uint32_t block;
    uint64_t address;
    uint32_t bytes;
    uint32_t pieceBytes;  // of the piece that starts here, or 0 if this continues one
    Transfer transfer;
};

// L2 starts empty, drops the line that was used longest ago, and writes to GM only what it drops.
class Memory {
public:
    Memory(const Costs::Memory& costs, uint64_t addresses, Figures& figures);

    // When it is done. Requests must come in the order of time.
    double Serve(const Request& request);

private:
    static constexpr uint32_t LINE = 512;
    static constexpr uint32_t SECTOR = 128;

    struct Line {
        double busyUntil = 0;  // with a fetch or an atomic update
        uint32_t older = 0;
        uint32_t newer = 0;
        uint16_t lastBlock = 0;
        bool cached = false;
        // A bit for each sector.
        uint8_t valid = 0;
        uint8_t dirty = 0;
        uint8_t everRead = 0;
        uint8_t everWritten = 0;
    };

    // What a request asks of GM, in bytes.
    struct Traffic {
        double read = 0;
        double written = 0;
        double wasted = 0;
    };

    double Visit(const Request& request, uint32_t index, uint8_t sectors, Traffic& traffic);
    void Use(uint32_t index, Traffic& traffic);
    void Unlink(uint32_t index);
    double ServeFromGm(double at, const Traffic& traffic);

    const Costs::Memory& costs_;
    Figures& figures_;
    std::vector<Line> lines_;
    uint32_t ends_;  // the line after the last, which joins the newest to the oldest
    uint64_t room_;
    double gmFreeAt_ = 0;
    double l2FreeAt_ = 0;
    double load_ = 0;  // the share of recent time for which GM was busy
    double loadAt_ = 0;
};

}  // namespace aqemu::timing
