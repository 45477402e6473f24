#ifndef AQ_OP_KERNEL_COMMON_RENDEZVOUS_H
#define AQ_OP_KERNEL_COMMON_RENDEZVOUS_H

#include "zero.h"

namespace aq {

// Lets each core wait until all have finished their work so far, on any SoC. The user workspace starts with FLAG_BYTES
// for each core, which the ascend310p needs because it has no such hardware.
class Rendezvous {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR workspace)
    {
        workspace_ = workspace;
#if __NPU_ARCH__ == 2002
        // Every core must clear every flag. One that is cleared too late is set again by its owner.
        const uint32_t words = Cores() * FLAG_BYTES / sizeof(int32_t);
        flags_.SetGlobalBuffer((__gm__ int32_t*)AscendC::GetUserWorkspace(workspace));
        pipe.InitBuffer(scratch_, Cores() * FLAG_BYTES);
        Zero(scratch_.Get<int32_t>(), words);
        Await<AscendC::HardEvent::V_MTE3>();
        CopyOut(flags_, scratch_.Get<int32_t>(), words);
#endif
    }

    __aicore__ inline void Meet()
    {
        if (Cores() > 1) {
#if __NPU_ARCH__ == 2002
            AscendC::SyncAll(flags_, scratch_.Get<int32_t>());
#else
            AscendC::SyncAll();
#endif
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }

    // The rest of the user workspace.
    template <typename T>
    __aicore__ inline AscendC::GlobalTensor<T> Exchange() const
    {
        AscendC::GlobalTensor<T> rest;
        rest.SetGlobalBuffer((__gm__ T*)(AscendC::GetUserWorkspace(workspace_) + Cores() * FLAG_BYTES));
        return rest;
    }

    __aicore__ static inline uint32_t Cores() { return static_cast<uint32_t>(AscendC::GetBlockNum()); }

private:
    GM_ADDR workspace_;
#if __NPU_ARCH__ == 2002
    AscendC::GlobalTensor<int32_t> flags_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
#endif
};

}  // namespace aq

#endif
