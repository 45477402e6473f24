// The data of a library function while it runs: matrices of exact numbers, which broadcast as NumPy's arrays do.
#pragma once

#include "../convert.h"

namespace aqemu::lib {

// Holds every element type exactly, 64-bit integers included.
using Real = long double;

constexpr uint64_t ALL_BITS = ~0ULL;

struct Number {
    Real value = 0;
    uint64_t undefined = 0;  // a bit for each bit of the element. Arithmetic spreads one to all
};

class Matrix {
public:
    AQ_INLINE Matrix(uint32_t height, uint32_t width) : rows(height), columns(width), data_(new Number[Size()]) {}
    AQ_INLINE Matrix(Real scalar) : Matrix(1, 1) { data_->value = scalar; }
    AQ_INLINE Matrix(const Matrix& other) : Matrix(other.rows, other.columns)
    {
        std::memcpy(data_, other.data_, Size() * sizeof(Number));
    }
    Matrix& operator=(const Matrix&) = delete;
    AQ_INLINE ~Matrix() { delete[] data_; }

    AQ_INLINE uint32_t Size() const { return rows * columns; }
    AQ_INLINE Number& operator[](uint32_t index) const { return data_[index]; }
    // A single row or column stands for any.
    AQ_INLINE Number& operator()(uint32_t row, uint32_t column) const
    {
        return data_[(rows == 1 ? 0 : row) * columns + (columns == 1 ? 0 : column)];
    }

    const uint32_t rows;
    const uint32_t columns;

private:
    Number* data_;
};

template <typename Function>
AQ_INLINE Matrix Build(uint32_t rows, uint32_t columns, const Function& element)
{
    Matrix result(rows, columns);
    for (uint32_t index = 0; index < result.Size(); ++index) {
        result[index] = element(index / columns, index % columns);
    }
    return result;
}

// The matrix whose element in row r and column c is this expression.
#define AQ_MATRIX(rows, columns, ...) \
    aqemu::lib::Build(rows, columns,  \
                      [&]([[maybe_unused]] uint32_t r, [[maybe_unused]] uint32_t c) AQ_LAMBDA { return __VA_ARGS__; })

using Formula = Real (*)(Real x, Real y, Real z);

#define AQ_FORMULA(...)                                                                                               \
    []([[maybe_unused]] aqemu::lib::Real x, [[maybe_unused]] aqemu::lib::Real y, [[maybe_unused]] aqemu::lib::Real z) \
        AQ_LAMBDA { return aqemu::lib::Real(__VA_ARGS__); }

AQ_INLINE Number Evaluate(Formula formula, const Number& x, const Number& y = {}, const Number& z = {})
{
    return {formula(x.value, y.value, z.value), (x.undefined | y.undefined | z.undefined) != 0 ? ALL_BITS : 0};
}

AQ_INLINE Matrix Apply(Formula formula, const Matrix& x, const Matrix& y = 0, const Matrix& z = 0)
{
    const uint32_t rows = x.rows != 1 ? x.rows : y.rows != 1 ? y.rows : z.rows;
    const uint32_t columns = x.columns != 1 ? x.columns : y.columns != 1 ? y.columns : z.columns;
    return AQ_MATRIX(rows, columns, Evaluate(formula, x(r, c), y(r, c), z(r, c)));
}

// These keep a NaN, as the device's Max and Min do.
AQ_INLINE Real Greatest(Real x, Real y, Real = 0) { return x != x || x > y ? x : y; }
AQ_INLINE Real Least(Real x, Real y, Real = 0) { return x != x || x < y ? x : y; }
AQ_INLINE Real Plus(Real x, Real y, Real) { return x + y; }
AQ_INLINE Real Times(Real x, Real y, Real) { return x * y; }

AQ_INLINE Matrix operator+(const Matrix& x, const Matrix& y) { return Apply(Plus, x, y); }
AQ_INLINE Matrix operator*(const Matrix& x, const Matrix& y) { return Apply(Times, x, y); }
AQ_INLINE Matrix operator-(const Matrix& a, const Matrix& b) { return Apply(AQ_FORMULA(x - y), a, b); }
AQ_INLINE Matrix operator/(const Matrix& a, const Matrix& b) { return Apply(AQ_FORMULA(x / y), a, b); }

AQ_INLINE Matrix Transposed(const Matrix& x) { return AQ_MATRIX(x.columns, x.rows, x(c, r)); }
AQ_INLINE Matrix Reshaped(const Matrix& x, uint32_t rows, uint32_t columns)
{
    return AQ_MATRIX(rows, columns, x[r * columns + c]);
}
// Its first columns, or its only column so many times.
AQ_INLINE Matrix Columns(const Matrix& x, uint32_t count) { return AQ_MATRIX(x.rows, count, x(r, c)); }

AQ_INLINE Matrix Chosen(const Matrix& truth, const Matrix& ifTrue, const Matrix& ifFalse)
{
    return AQ_MATRIX(
        truth.rows, truth.columns,
        truth(r, c).undefined != 0 ? Number{0, ALL_BITS} : (truth(r, c).value != 0 ? ifTrue : ifFalse)(r, c));
}

// A whole number in two's complement.
AQ_INLINE uint64_t Bits(Real whole) { return whole < 0 ? uint64_t(int64_t(whole)) : uint64_t(whole); }

// Between an element's bits and its value.
struct Codec {
    uint32_t bits;
    Real (*decode)(uint64_t);
    uint64_t (*encode)(Real);
};

template <typename T>
AQ_INLINE Real Decode(uint64_t code)
{
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(code);
    } else {
        return DecodeElement<T>(U32{static_cast<uint32_t>(code)})[0];
    }
}

AQ_INLINE uint32_t FloatBits(Real value)
{
    return value == value ? BitCast<uint32_t>(static_cast<float>(value)) : INT32_MAX;
}

// As a Cast from float does.
template <typename T, Rounding rounding>
AQ_INLINE uint64_t Narrow(Real value)
{
    U32 lanes[std::is_same_v<T, hifloat8_t> ? 64 / VECTOR_BYTES : 1] = {{FloatBits(value)}};
    ConvertWords<T, float, rounding>(lanes, OverflowUnder(thisCore->ctrl, ELEMENT_BITS<T> < 16));
    return lanes[0][0];
}

// Integers wrap.
template <typename T>
AQ_INLINE uint64_t Encode(Real value)
{
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, float>) {
        return std::is_integral_v<T> ? Bits(value) : FloatBits(value);
    } else {
        return Narrow<T, Rounding::EVEN>(value);
    }
}

template <typename T>
inline constexpr Codec CODEC = {ELEMENT_BITS<T>, Decode<T>, Encode<T>};

AQ_INLINE Number Rounded(const Number& x, const Codec& type)
{
    return {type.decode(type.encode(x.value)), x.undefined};
}

AQ_INLINE Matrix Rounded(const Matrix& x, const Codec& type)
{
    return AQ_MATRIX(x.rows, x.columns, Rounded(x(r, c), type));
}

// One result for each row. Neighbours are combined, then their results, and so on, each rounded to the type if any.
AQ_INLINE Matrix Fold(Formula combine, const Matrix& x, const Codec* type = nullptr)
{
    if (x.columns <= 1) {
        return x;
    }
    const auto pair = [&](uint32_t r, uint32_t c) AQ_LAMBDA {
        const Number both = 2 * c + 1 < x.columns ? Evaluate(combine, x(r, 2 * c), x(r, 2 * c + 1)) : x(r, 2 * c);
        return type != nullptr ? Rounded(both, *type) : both;
    };
    return Fold(combine, Build(x.rows, (x.columns + 1) / 2, pair), type);
}

AQ_INLINE Matrix RowSums(const Matrix& x) { return Fold(Plus, x); }
AQ_INLINE Matrix RowMeans(const Matrix& x) { return RowSums(x) / Real(x.columns); }

}  // namespace aqemu::lib
