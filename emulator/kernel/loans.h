// The fast mode's way to skip a copy. A vector function that takes a pointer to const only reads there, so it may as
// well read the input in GM. Once the start of a queue's buffer has been passed that way, a later copy that is the
// first to touch it only records its source, and GM is on loan. Any other use of the buffer then makes the copy after
// all.
#pragma once

#include <algorithm>
#include <iterator>

#include "../runtime/core.h"
#include "../simd/vector.h"

namespace aqemu {

template <typename Function>
AQ_INLINE void ForEachLoan(Function function)
{
    if constexpr (!AQ_CHECKED) {
        std::for_each(thisCore->loans, thisCore->loans + thisCore->loanCount, function);
    }
}

// A queue hands out this buffer, or takes it back with a span of 0. Either way, what it held is gone.
AQ_INLINE void ResetLoan(const uint8_t* ub, size_t span)
{
    ForEachLoan([=](Loan& loan) {
        if (loan.ub == ub) {
            loan = {loan.ub, span, span > 0};
        }
    });
}

// Comes before any access to [begin, end) of UB, except a read through BorrowedPointer.
AQ_INLINE void SettleLoans(const uint8_t* begin, const uint8_t* end)
{
    ForEachLoan([=](Loan& loan) {
        if (begin < loan.ub + loan.span && loan.ub < end) {
            if (loan.gm != nullptr) {
                std::memcpy(loan.ub, loan.gm, loan.bytes);
            }
            loan = {loan.ub};
        }
    });
}

// In place of a copy of one piece. Loads take no mask, so GM must be readable for the whole length of the buffer.
inline bool Lend(const uint8_t* ub, const uint8_t* gm, size_t bytes)
{
    bool lent = false;
    ForEachLoan([&](Loan& loan) {
        if (loan.ub == ub && loan.blank && thisCore->cluster->IsConstant(gm, loan.span)) {
            loan = {loan.ub, loan.span, false, gm, bytes};
            lent = true;
        }
    });
    if (lent && thisCore->aheadOfAll != bytes) {
        // Loads now come from GM itself, so each prefetches its place in the next tile. The host's own prefetcher falls
        // behind when there is arithmetic between the loads. Filling the table again would wait for streaming stores.
        std::fill(std::begin(thisCore->ahead), std::end(thisCore->ahead), bytes);
        thisCore->aheadOfAll = bytes;
    }
    return lent;
}

inline const uint8_t* BorrowedPointer(const uint8_t* ub)
{
    Core& core = *thisCore;
    bool known = false;
    for (uint32_t index = 0; index < core.loanCount; ++index) {
        const Loan& loan = core.loans[index];
        known = known || ub == loan.ub;
        if (loan.ub <= ub && ub < loan.ub + loan.span) {
            return loan.gm == nullptr ? ub : loan.gm + (ub - loan.ub);
        }
    }
    if (!known && core.loanCount < std::size(core.loans)) {
        core.loans[core.loanCount++] = {const_cast<uint8_t*>(ub)};
    }
    return ub;
}

template <auto function, typename... Parameters, typename... Arguments>
AQ_INLINE void CallWithLoans(void (*)(Parameters...), Arguments&&... arguments)
{
    const auto pass = [](auto argument, bool borrowing) AQ_LAMBDA {
        using T = decltype(argument);
        if constexpr (std::is_pointer_v<T>) {
            const auto* ub = reinterpret_cast<const uint8_t*>(argument);
            if constexpr (std::is_const_v<std::remove_pointer_t<T>>) {
                return borrowing ? reinterpret_cast<T>(BorrowedPointer(ub)) : argument;
            } else if (!borrowing) {
                SettleLoans(ub, ub + 1);
            }
        }
        return argument;
    };
    // One buffer may be both a source and the destination, so all that can be written is settled first.
    (pass(static_cast<Parameters>(arguments), false), ...);
    function(pass(static_cast<Parameters>(arguments), true)...);
}

}  // namespace aqemu
