#include "memory.h"

#include <utility>

namespace aqemu::timing {
namespace {

// How many bits a number below 16 has set.
constexpr uint32_t Count(uint32_t sectors) { return 0x4332322132212110ULL >> 4 * sectors & 15; }

}  // namespace

Memory::Memory(const Costs::Memory& costs, uint64_t addresses, Figures& figures)
    : costs_(costs),
      figures_(figures),
      lines_(addresses / LINE + 2),
      ends_(lines_.size() - 1),
      room_(costs.l2Bytes / LINE)
{
    lines_[ends_].older = lines_[ends_].newer = ends_;
}

void Memory::Unlink(uint32_t index)
{
    const Line& line = lines_[index];
    lines_[line.older].newer = line.newer;
    lines_[line.newer].older = line.older;
}

void Memory::Use(uint32_t index, Traffic& traffic)
{
    Line& line = lines_[index];
    if (std::exchange(line.cached, true)) {
        Unlink(index);
    } else if (room_ > 0) {
        --room_;
    } else {
        Line& oldest = lines_[lines_[ends_].newer];
        Unlink(lines_[ends_].newer);
        traffic.written += Count(oldest.dirty) * SECTOR;
        oldest.cached = false;
        oldest.valid = oldest.dirty = 0;
    }
    line.newer = ends_;
    line.older = std::exchange(lines_[ends_].older, index);
    lines_[line.older].newer = index;
}

// One line's part in a request. Returns the time that the line makes it wait for.
double Memory::Visit(const Request& request, uint32_t index, uint8_t sectors, Traffic& traffic)
{
    Line& line = lines_[index];
    const auto [effect, bypassesL2] = request.transfer;
    const bool reads = effect == Effect::READ;
    uint8_t& ever = reads ? line.everRead : line.everWritten;
    (reads ? figures_.bytesRead : figures_.bytesWritten) += Count(sectors & ~ever) * SECTOR;
    ever |= sectors;

    const uint8_t missing = effect == Effect::WRITE ? 0 : sectors & ~line.valid;
    const bool contended = std::exchange(line.lastBlock, request.block) != request.block && line.busyUntil > request.at;
    if (bypassesL2 && reads) {
        const double bytes = Count(missing) * SECTOR;
        const bool isShort = missing != 0 && request.pieceBytes == request.bytes && request.bytes <= SECTOR;
        traffic.read += bytes;
        traffic.wasted +=
            (isShort ? costs_.leastUncachedRead : bytes) * (contended ? costs_.perContendedByte : 1) - bytes;
        return 0;
    }
    if (bypassesL2 && effect == Effect::WRITE) {
        traffic.written += Count(sectors) * SECTOR;
        return 0;
    }
    Use(index, traffic);
    if (missing != 0) {
        const uint8_t fetched = costs_.fetchBytes == LINE ? 15 & ~line.valid : missing;
        traffic.read += Count(fetched) * SECTOR;
        line.valid |= fetched;
    }
    if (!reads) {
        line.valid |= sectors;
        line.dirty |= sectors;
    }
    if (effect == Effect::ATOMIC) {
        line.busyUntil = std::max(line.busyUntil, request.at + (missing != 0) * costs_.gmLatencyNs) + costs_.atomicNs;
        return line.busyUntil + costs_.l2LatencyNs;
    }
    return reads ? line.busyUntil : 0;
}

// GM is many channels, and requests meet in one of them long before all are busy. So latency rises with the load,
// slowly at first, as in any queue.
double Memory::ServeFromGm(double at, const Traffic& traffic)
{
    const double busy = (traffic.read + traffic.written * costs_.perByteWritten + traffic.wasted) / costs_.gmBytesPerNs;
    figures_.gmBusyNs += busy;
    load_ /= 1 + (at - std::exchange(loadAt_, at)) / costs_.loadMemoryNs;
    const double load = std::min(load_ / costs_.fullLoad, 1.0);
    const double delay = load * load * costs_.loadedLatencyNs;
    load_ += busy / costs_.loadMemoryNs;
    gmFreeAt_ = std::max(gmFreeAt_, at) + busy;
    return std::max(gmFreeAt_, at + delay) + costs_.gmLatencyNs;
}

double Memory::Serve(const Request& request)
{
    const uint64_t firstSector = request.address / SECTOR;
    const uint64_t lastSector = (request.address + request.bytes - 1) / SECTOR;
    const uint32_t first = firstSector / 4;
    const uint32_t last = lastSector / 4;
    Traffic traffic;
    double done = 0;
    for (uint32_t index = first; index <= last; ++index) {
        const uint8_t sectors =
            (index == first ? 15 << firstSector % 4 : 15) & 15 >> (index == last ? 3 - lastSector % 4 : 0);
        done = std::max(done, Visit(request, index, sectors, traffic));
    }
    const bool reads = request.transfer.effect == Effect::READ;
    const uint32_t offset = request.address % costs_.alignBytes;
    if (offset != 0 && offset + request.pieceBytes > costs_.alignBytes && (!reads || traffic.read > 0)) {
        traffic.wasted += costs_.perMisalignedPiece;
    }

    const double bytes = (lastSector - firstSector + 1) * SECTOR;
    figures_.l2BusyNs += bytes / costs_.l2BytesPerNs;
    l2FreeAt_ = std::max(l2FreeAt_, request.at) + bytes / costs_.l2BytesPerNs;
    done = std::max(done, l2FreeAt_ + costs_.l2LatencyNs);
    if (traffic.read + traffic.written + traffic.wasted > 0) {
        const double served = ServeFromGm(request.at, traffic);
        done = traffic.read + traffic.written > 0 ? std::max(done, served) : done;
    }
    for (uint32_t index = first; reads && traffic.read > 0 && index <= last; ++index) {
        lines_[index].busyUntil = done;
    }
    figures_.gmBytesRead += traffic.read;
    figures_.gmBytesWritten += traffic.written;
    return done;
}

}  // namespace aqemu::timing
