// Accesses to UB: bounds, buffers, values that were never written, and hazards.
#include <cstring>

#include "sanitizer.h"

namespace aqemu {
namespace {

// The buffer that holds an offset and reaches furthest.
template <typename Buffers>
auto Holder(Buffers& buffers, uint64_t offset)
{
    auto best = buffers.end();
    for (auto each = buffers.upper_bound(offset); each != buffers.begin();) {
        --each;
        if (each->second.end > offset && (best == buffers.end() || each->second.end > best->second.end)) {
            best = each;
        }
        if (each->second.exclusive) {
            break;
        }
    }
    return best;
}

}  // namespace

void CoreSanitizer::AddBuffer(uint32_t offset, uint64_t bytes, bool exclusive)
{
    if (offset + bytes > ubBytes) {
        Fail(fault::RESOURCE, "a buffer of %lu bytes at %u needs %lu bytes of UB, and this SoC has %u", bytes, offset,
             offset + bytes, ubBytes);
    }
    for (const auto& [begin, other] : buffers_) {
        if (exclusive && other.exclusive && begin < offset + bytes && offset < other.end) {
            Fail(fault::QUEUE, "a buffer at %u overlaps one of another TBufPool, which needs a Reset first", offset);
        }
    }
    Buffer& buffer = buffers_[offset];
    buffer = {std::max(buffer.end, offset + bytes), exclusive};
    if (exclusive) {
        std::memset(ub_.defined + offset, 0, bytes);
    }
}

void CoreSanitizer::SetBufferFree(const void* address, bool free)
{
    const uint64_t offset = static_cast<const uint8_t*>(address) - ub_.data;
    Buffer& buffer = buffers_.at(offset);
    buffer.freedAt = free ? machine_.Here("FreeTensor") : nullptr;
    if (!free) {
        std::memset(ub_.defined + offset, 0, buffer.end - offset);
    }
}

void CoreSanitizer::RemoveBuffer(const void* address)
{
    buffers_.erase(static_cast<const uint8_t*>(address) - ub_.data);
}

void CoreSanitizer::RemoveExclusiveBuffers()
{
    scratchBegin_ = UB_SPAN;
    for (auto each = buffers_.begin(); each != buffers_.end();) {
        each = each->second.exclusive ? buffers_.erase(each) : std::next(each);
    }
}

void CoreSanitizer::RequireScratch(uint32_t bytes)
{
    for (const auto& [offset, buffer] : buffers_) {
        if (buffer.end > ubBytes - bytes) {
            scratchUser_ = current_.site;
            scratchBegin_ = ubBytes - bytes;
            const uint8_t* defined = ub_.defined;
            if (std::any_of(defined + std::max(offset, scratchBegin_), defined + buffer.end,
                            [](uint8_t bits) { return bits != 0; })) {
                ReportScratch();
            }
        }
    }
}

void CoreSanitizer::ReportScratch()
{
    Stop(fault::RESOURCE,
         Format("%s needs the last %lu bytes of UB, from %lu, and the kernel uses them", scratchUser_->name,
                ubBytes - scratchBegin_, scratchBegin_),
         scratchUser_ == current_.site ? nullptr : scratchUser_);
}

uint64_t CoreSanitizer::UbOffset(const void* address, size_t bytes)
{
    const char* name = current_.site->name;
    if (machine_.arena.Nearest(reinterpret_cast<uintptr_t>(address)) != nullptr) {
        Fail(fault::OUT_OF_BOUNDS, "%s needs an address in UB, and was given one in GM", name);
    }
    const int64_t offset = static_cast<const uint8_t*>(address) - ub_.data;
    if (offset < 0 || offset + bytes > UB_SPAN) {
        Fail(fault::OUT_OF_BOUNDS, "%s touches %zu bytes that are not in UB", name, bytes);
    }
    return offset;
}

// How many bytes there are from a bare pointer to the end of its buffer.
uint64_t CoreSanitizer::RoomInBuffer(const void* address)
{
    const uint64_t offset = UbOffset(address, 1);
    const auto buffer = Holder(buffers_, offset);
    const char* name = current_.site->name;
    if (buffer == buffers_.end()) {
        Fail(fault::OUT_OF_BOUNDS, "%s touches UB at %lu, which is in no buffer", name, offset);
    }
    const auto points = [&](uint64_t pointer) { return buffer->first <= pointer && pointer < buffer->second.end; };
    if (buffer->second.exclusive && !vectorBuffers_.empty() &&
        std::none_of(vectorBuffers_.begin(), vectorBuffers_.end(), points)) {
        Fail(fault::OUT_OF_BOUNDS, "%s touches UB at %lu, in a buffer that the vector function was not given", name,
             offset);
    }
    return buffer->second.end - offset;
}

uint64_t CoreSanitizer::RoomFrom(const char* name, const void* address)
{
    current_.site = machine_.Here(name);
    return RoomInBuffer(address);
}

void CoreSanitizer::TouchUb(uint64_t offset, size_t bytes, Effect effect)
{
    if (bytes == 0) {
        return;
    }
    if (current_.vectorAccess != 0) {
        events->TouchFromRegister(offset, bytes, effect);
    } else {
        events->TouchUb(offset, bytes, effect);
    }
    CheckUb(offset, bytes, effect);
}

void CoreSanitizer::CheckUb(uint64_t offset, size_t bytes, Effect effect)
{
    if (const auto buffer = Holder(buffers_, offset); buffer != buffers_.end() && buffer->second.freedAt != nullptr) {
        Stop(fault::QUEUE, Format("%s uses a queue's buffer that is not allocated", current_.site->name),
             buffer->second.freedAt);
    }
    if (offset + bytes > scratchBegin_) {
        ReportScratch();
    }
    current_.effect = effect;
    if (!KeepsHistory()) {
        return;
    }
    ubHistory_.ForEach(offset, offset + bytes, [&](const Access& earlier, uint64_t at) {
        if (!Conflict(earlier.effect, effect) || IsOrdered(earlier, current_)) {
            return;
        }
        if (earlier.pipe == Pipe::S && earlier.effect == Effect::READ) {
            OverwritesScalarRead(earlier, at);
        } else {
            ReportHazard(earlier, current_, Format("UB at %lu", at));
        }
    });
    ubHistory_.Record(offset, offset + bytes, current_);
}

void CoreSanitizer::Read(const void* src, void* data, void* undefined, size_t bytes)
{
    const uint64_t offset = UbOffset(src, bytes);
    TouchUb(offset, bytes, Effect::READ);
    std::memcpy(data, src, bytes);
    std::transform(ub_.defined + offset, ub_.defined + offset + bytes, static_cast<uint8_t*>(undefined),
                   std::bit_not<>());
}

void CoreSanitizer::Write(void* dst, const void* data, const void* undefined, const void* selected, size_t bytes)
{
    const auto* chosen = static_cast<const uint8_t*>(selected);
    for (size_t begin = 0; begin < bytes;) {
        size_t end = bytes;
        if (chosen != nullptr) {
            begin = std::find(chosen + begin, chosen + bytes, 0xFF) - chosen;
            end = std::find(chosen + begin, chosen + bytes, 0) - chosen;
        }
        if (begin < end) {
            const uint64_t offset = UbOffset(static_cast<uint8_t*>(dst) + begin, end - begin);
            TouchUb(offset, end - begin, Effect::WRITE);
            std::memcpy(ub_.data + offset, static_cast<const uint8_t*>(data) + begin, end - begin);
            const auto* holes = static_cast<const uint8_t*>(undefined);
            std::transform(holes + begin, holes + end, ub_.defined + offset, std::bit_not<>());
        }
        begin = end;
    }
}

bool CoreSanitizer::Sweep(Stream dst, const Stream* sources, uint32_t count, uint32_t repeats)
{
    const auto place = [&](Stream stream) { return UbOffset(stream.ub, stream.bytes * repeats); };
    for (const Stream* source = sources; source != sources + count; ++source) {
        if (FindUndefined(ub_.defined + place(*source), source->bytes * repeats) != nullptr) {
            return false;
        }
    }
    for (const Stream* source = sources; source != sources + count; ++source) {
        CheckUb(place(*source), source->bytes * repeats, Effect::READ);
    }
    CheckUb(place(dst), dst.bytes * repeats, Effect::WRITE);
    std::memset(ub_.defined + place(dst), 0xFF, dst.bytes * repeats);
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
        for (const Stream* source = sources; source != sources + count; ++source) {
            events->TouchUb(source->ub - ub_.data + repeat * source->bytes, source->bytes, Effect::READ);
        }
        events->TouchUb(dst.ub - ub_.data + repeat * dst.bytes, dst.bytes, Effect::WRITE);
    }
    return true;
}

Lineage CoreSanitizer::LoadRegister(const void* reg, const void* src, void* data, void* undefined, size_t bytes)
{
    current_.vectorAccess = VEC_LOAD;
    current_.reg = reg;
    UbOffset(src, bytes);
    const size_t inside = std::min<size_t>(bytes, RoomInBuffer(src));
    Read(src, data, undefined, inside);
    std::memset(static_cast<uint8_t*>(data) + inside, 0, bytes - inside);
    std::memset(static_cast<uint8_t*>(undefined) + inside, 0xFF, bytes - inside);
    return {current_.time, current_.time, 1};
}

void CoreSanitizer::StoreRegister(const void* reg, const Lineage& lineage, void* dst, const void* data,
                                  const void* undefined, const void* selected, size_t bytes)
{
    current_.vectorAccess = VEC_STORE;
    current_.reg = reg;
    storing_ = lineage;
    while (selected != nullptr && bytes > 0 && static_cast<const uint8_t*>(selected)[bytes - 1] == 0) {
        --bytes;
    }
    if (bytes == 0) {
        return;
    }
    if (const uint64_t room = RoomInBuffer(dst); bytes > room) {
        Fail(fault::OUT_OF_BOUNDS, "%s writes %lu bytes past the end of its buffer in UB", current_.site->name,
             bytes - room);
    }
    Write(dst, data, undefined, selected, bytes);
}

void CoreSanitizer::ScalarUbAccess(const void* address, size_t bytes, Effect effect)
{
    const bool reads = effect == Effect::READ;
    Issue(vectorDepth_ > 0 ? Pipe::V : Pipe::S, "the scalar unit");
    if (vectorDepth_ > 0) {
        current_.vectorAccess = reads ? SCALAR_LOAD : SCALAR_STORE;
    }
    if (bytes > RoomInBuffer(address)) {
        Fail(fault::OUT_OF_BOUNDS, "the scalar unit touches %zu bytes that end past their buffer in UB", bytes);
    }
    const uint64_t offset = UbOffset(address, bytes);
    TouchUb(offset, bytes, effect);
    if (vectorDepth_ == 0) {
        events->ScalarUbAccess();
    }
    if (!reads) {
        std::memset(ub_.defined + offset, 0xFF, bytes);
    } else if (FindUndefined(ub_.defined + offset, bytes) != nullptr) {
        // A scalar cannot be followed any further.
        Fail(fault::UNINITIALISED, "the scalar unit reads UB at %lu, which comes from memory that was never written",
             offset);
    } else if (current_.time == machine_.inquiry.trial.read) {
        ChangeValue(offset, bytes);
    }
}

}  // namespace aqemu
