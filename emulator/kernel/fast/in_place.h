// The fast mode's way to skip a copy. A vector function that takes a pointer to const only reads there, so it may as
// well read the input in GM. Once the start of a queue's buffer has been passed that way, a later copy that is the
// first to touch it only records its source, and GM is read in place. Any other use of the buffer then makes the copy
// after all.
#pragma once

#include <algorithm>
#include <iterator>

#include "../../runtime/fast/fast_core.h"
#include "../../simd/vector.h"

namespace aqemu {

template <typename Function>
AQ_INLINE void ForEachConstBuffer(Function function)
{
    if constexpr (!AQ_CHECKED) {
        std::for_each(Fast().constBuffers, Fast().constBuffers + Fast().constBufferCount, function);
    }
}

// A queue hands out this buffer, or takes it back with a span of 0. Either way, what it held is gone.
AQ_INLINE void ResetConstBuffer(const uint8_t* ub, size_t span)
{
    ForEachConstBuffer([=](ConstBuffer& buffer) {
        if (buffer.ub == ub) {
            buffer = {buffer.ub, span, span > 0};
        }
    });
}

// Comes before any access to [begin, end) of UB, except a read through InPlacePointer.
AQ_INLINE void MakeSkippedCopies(const uint8_t* begin, const uint8_t* end)
{
    ForEachConstBuffer([=](ConstBuffer& buffer) {
        if (begin < buffer.ub + buffer.span && buffer.ub < end) {
            if (buffer.gm != nullptr) {
                std::memcpy(buffer.ub, buffer.gm, buffer.bytes);
            }
            buffer = {buffer.ub};
        }
    });
}

// In place of a copy of one piece. Loads take no mask, so GM must be readable for the whole length of the buffer.
inline bool SkipCopy(const uint8_t* ub, const uint8_t* gm, size_t bytes)
{
    bool skipped = false;
    ForEachConstBuffer([&](ConstBuffer& buffer) {
        if (buffer.ub == ub && buffer.blank && Fast().team->IsConstant(gm, buffer.span)) {
            buffer = {buffer.ub, buffer.span, false, gm, bytes};
            skipped = true;
        }
    });
    if (skipped) {
        Fast().afterNext[1] = std::exchange(Fast().afterNext[0], {gm + 2 * bytes, bytes});
    }
    if (skipped && Fast().aheadOfAll != bytes) {
        // Loads now come from GM itself, so each prefetches its place in the next tile. The host's own prefetcher falls
        // behind when there is arithmetic between the loads. Filling the table again would wait for streaming stores.
        std::fill(std::begin(Fast().ahead), std::end(Fast().ahead), bytes);
        Fast().aheadOfAll = bytes;
    }
    return skipped;
}

inline const uint8_t* InPlacePointer(const uint8_t* ub)
{
    FastCore& core = Fast();
    bool known = false;
    for (uint32_t index = 0; index < core.constBufferCount; ++index) {
        const ConstBuffer& buffer = core.constBuffers[index];
        known = known || ub == buffer.ub;
        if (buffer.ub <= ub && ub < buffer.ub + buffer.span) {
            return buffer.gm == nullptr ? ub : buffer.gm + (ub - buffer.ub);
        }
    }
    if (!known && core.constBufferCount < std::size(core.constBuffers)) {
        core.constBuffers[core.constBufferCount++] = {const_cast<uint8_t*>(ub)};
    }
    return ub;
}

template <auto function, typename... Parameters, typename... Arguments>
AQ_INLINE void CallReadingInPlace(void (*)(Parameters...), Arguments&&... arguments)
{
    const auto pass = [](auto argument, bool redirects) AQ_LAMBDA {
        using T = decltype(argument);
        if constexpr (std::is_pointer_v<T>) {
            const auto* ub = reinterpret_cast<const uint8_t*>(argument);
            if constexpr (std::is_const_v<std::remove_pointer_t<T>>) {
                return redirects ? reinterpret_cast<T>(InPlacePointer(ub)) : argument;
            } else if (!redirects) {
                MakeSkippedCopies(ub, ub + 1);
            }
        }
        return argument;
    };
    // One buffer may be both a source and the destination, so all that can be written is settled first.
    (pass(static_cast<Parameters>(arguments), false), ...);
    function(pass(static_cast<Parameters>(arguments), true)...);
}

}  // namespace aqemu
