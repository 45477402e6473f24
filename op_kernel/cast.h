// Cast's pipeline. Tiles move as bytes, and only the Converter knows what they hold.
#ifndef AQ_OP_KERNEL_CAST_H
#define AQ_OP_KERNEL_CAST_H

#if __NPU_ARCH__ == 3510
#include "cast_950.h"
#else
#include "cast_910b.h"
#endif

namespace aq {

template <Format format, typename Count>
__aicore__ inline Count BytesOf(Count elements)
{
    return (elements * BITS<format> + 7) / 8;
}

template <Format from, Format to>
__aicore__ inline void ConvertTiles(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR y, const ElementSplit& split)
{
    TileReader<uint8_t> reader;
    TileWriter<uint8_t> writer;
    Converter<from, to> converter;
    reader.Init(pipe, x, DOUBLE_BUFFER, BytesOf<from>(split.tile) + CAST_PADDING);
    reader.BypassCache();
    writer.Init(pipe, y, DOUBLE_BUFFER, BytesOf<to>(split.tile));
    converter.Init(pipe);
    const uint32_t chunk = converter.CHUNKED ? CAST_CHUNK : split.tile;
    const Span share = ThisCoresShare(split);
    for (int64_t at = share.begin; at < share.end; at += split.tile) {
        const uint32_t count = PieceLength(at, share.end, split.tile);
        AscendC::LocalTensor<uint8_t> source = reader.Read(BytesOf<from>(at), BytesOf<from>(count));
        const AscendC::LocalTensor<uint8_t> target = writer.Acquire();
        for (uint32_t done = 0; done < count; done += chunk) {
            converter.Convert(target[BytesOf<to>(done)], source[BytesOf<from>(done)], PieceLength(done, count, chunk));
        }
        reader.Release(source);
        writer.Write(target, BytesOf<to>(at), BytesOf<to>(count));
    }
}

__aicore__ inline ElementSplit Times(const ElementSplit& split, uint32_t factor)
{
    return {split.total * factor, split.perCore * factor, split.tile * factor};
}

// Many pairs are the same work under other names.
template <Format from, Format to>
__aicore__ inline void Cast(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR y, const ElementSplit& split)
{
    constexpr bool INTEGERS = IS_WHOLE<from> && IS_WHOLE<to> && BITS<to> >= 8;
    constexpr bool BOOLS = from == Format::BOOLEAN || to == Format::BOOLEAN;
    if constexpr (!BOOLS && (from == to || (INTEGERS && BITS<from> == BITS<to>))) {
        ConvertTiles<Format::U8, Format::U8>(pipe, x, y, Times(split, BITS<to> / 8));
    } else if constexpr (IS_COMPLEX<from> && IS_COMPLEX<to>) {
        ConvertTiles<PART<from>, PART<to>>(pipe, x, y, Times(split, 2));
    } else if constexpr (INTEGERS && BITS<from> >= BITS<to>) {
        ConvertTiles<UNSIGNED_OF<BITS<from>>, BOOLS ? Format::BOOLEAN : UNSIGNED_OF<BITS<to>>>(pipe, x, y, split);
    } else {
        ConvertTiles<from, INTEGERS ? UNSIGNED_OF<BITS<to>> : to>(pipe, x, y, split);
    }
}

}  // namespace aq

#endif
