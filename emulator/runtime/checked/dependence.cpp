// A core's part in the trials that dependence.h describes.
#include <string_view>

#include "sanitizer.h"

namespace aqemu {

void CoreSanitizer::OverwritesScalarRead(const Access& read, uint64_t at)
{
    if (machine_.inquiry.dependent.count({read.site->frames, current_.site->frames}) != 0) {
        Known(Pipe::S).Advance(Pipe::S, read.time);
        Known(current_.pipe).Advance(Pipe::S, read.time);
    } else if (!overwrite_ && machine_.settings.findsHazards) {
        overwrite_ = {read, current_, at};
    }
}

void CoreSanitizer::ChangeValue(uint64_t offset, size_t bytes)
{
    changedAt_ = offset;
    unchanged_.assign(ub_.data + offset, ub_.data + offset + bytes);
    for (uint8_t* byte = ub_.data + offset; byte != ub_.data + offset + bytes; ++byte) {
        *byte = (*byte & machine_.inquiry.keep) ^ machine_.inquiry.flip;
    }
    onTrial_ = true;
}

// Only now has the last instruction written its result.
void CoreSanitizer::ConcludeInstruction(bool isLast)
{
    std::copy(unchanged_.begin(), unchanged_.end(), ub_.data + changedAt_);
    unchanged_.clear();
    if (overwrite_) {
        const auto& [read, write, at] = *overwrite_;
        const std::string_view all(reinterpret_cast<const char*>(ub_.data), UB_SPAN);
        *machine_.inquiry.seen = {read.time, write.time, std::hash<std::string_view>()(all)};
        machine_.Stop(fault::MISSING_SYNC, DescribeHazard(read, write, Format("UB at %lu", at)), blockIdx,
                      write.site->frames, read.site);
    }
    // The changed value has sent the kernel another way.
    if (isLast || machine_.now > machine_.inquiry.trial.write) {
        machine_.Exit();
    }
}

}  // namespace aqemu
