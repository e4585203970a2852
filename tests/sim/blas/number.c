/* Conversions between doubles and the narrow float types. */
#include "tests/sim/blas/number.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "tests/sim/common/common.h"

typedef struct {
    size_t size;
    int mantissa_bits, bias;
    unsigned greatest; /* the bits of the largest finite value */
    bool has_infinity, saturates;
} number_format;

static const number_format formats[] = {
    [CUDA_R_64F] = {.size = 8},
    [CUDA_R_32F] = {.size = 4},
    [CUDA_R_16F] = {2, 10, 15, 0x7BFF, .has_infinity = true},
    [CUDA_R_16BF] = {2, 7, 127, 0x7F7F, .has_infinity = true},
    [CUDA_R_8F_E5M2] = {1, 2, 15, 0x7B, .has_infinity = true, .saturates = true},
    [CUDA_R_8F_E4M3] = {1, 3, 7, 0x7E, .saturates = true},
};

size_t number_size(cudaDataType type)
{
    return type < COUNT_OF(formats) ? formats[type].size : 0;
}

static unsigned sign_bit(const number_format *format)
{
    return format->size == 1 ? 0x80 : 0x8000;
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double decode(const number_format *format, unsigned bits)
{
    unsigned magnitude = bits & ~sign_bit(format);
    double sign = bits == magnitude ? 1 : -1;
    if (magnitude > format->greatest)
        return format->has_infinity && magnitude == format->greatest + 1 ? sign * INFINITY : NAN;
    int exponent = (int)(magnitude >> format->mantissa_bits);
    exponent += exponent == 0; /* subnormals share the least exponent */
    unsigned significand = magnitude - ((exponent - 1) << format->mantissa_bits);
    return sign * significand * power_of_two(exponent - format->bias - format->mantissa_bits);
}

static unsigned encode(const number_format *format, double value)
{
    if (isnan(value))
        return sign_bit(format) - 1;
    unsigned sign = signbit(value) ? sign_bit(format) : 0;
    double magnitude = fmin(fabs(value), 0x1p200);
    int exponent = ilogb(fmax(magnitude, power_of_two(1 - format->bias)));
    /* A significand that rounds up to the next power of two carries into the exponent. */
    unsigned significand = lrint(magnitude * power_of_two(format->mantissa_bits - exponent));
    unsigned bits = ((exponent + format->bias - 1) << format->mantissa_bits) + significand;
    if (bits > format->greatest)
        bits = format->greatest + !format->saturates;
    return sign | bits;
}

double number_load(cudaDataType type, const void *bytes)
{
    switch (formats[type].size) {
    case 8:
        return *(const double *)bytes;
    case 4:
        return *(const float *)bytes;
    case 2:
        return decode(&formats[type], *(const uint16_t *)bytes);
    default:
        return decode(&formats[type], *(const uint8_t *)bytes);
    }
}

void number_store(cudaDataType type, void *bytes, double value)
{
    switch (formats[type].size) {
    case 8:
        *(double *)bytes = value;
        break;
    case 4:
        *(float *)bytes = (float)value;
        break;
    case 2:
        *(uint16_t *)bytes = encode(&formats[type], value);
        break;
    default:
        *(uint8_t *)bytes = encode(&formats[type], value);
    }
}

double number_round(cudaDataType type, double value)
{
    if (type == CUDA_R_64F)
        return value;
    if (type == CUDA_R_32F)
        return (float)value;
    return decode(&formats[type], encode(&formats[type], value));
}
