/* Turns an op's other arguments into named numbers and texts. */
#pragma once

#include <cmath>

#include "tracer/pytorch/adapter/operators.h"

namespace nantrace
{

using Scalars = c10::SmallVector<nt_scalar, 8>;

inline std::optional<double> number_in(const c10::IValue &value)
{
    if (value.isDouble())
        return value.toDouble();
    if (value.isInt())
        return static_cast<double>(value.toInt());
    if (value.isBool())
        return value.toBool();
    return std::nullopt;
}

/* The 2 in `x * 2` reaches the op as a tensor on the host. */
inline std::optional<double> wrapped_number(const c10::TensorImpl &tensor)
{
    if (!tensor.is_wrapped_number() || !is_on(c10::kCPU, tensor) || !is_plain(tensor))
        return std::nullopt;
    switch (type_of(tensor)) {
    case ScalarType::Double:
        return *static_cast<const double *>(tensor.data());
    case ScalarType::Long:
        return static_cast<double>(*static_cast<const int64_t *>(tensor.data()));
    case ScalarType::Bool:
        return *static_cast<const bool *>(tensor.data());
    default:
        return std::nullopt;
    }
}

/* Texts last for ever, so there is a limit to them; beyond it, this gives null. */
inline const char *bounded_text(const std::string &text)
{
    constexpr size_t MOST_TEXTS = 8192, LONGEST = 64;
    static auto &known = immortal<ska::flat_hash_map<std::string, const char *>>();
    TablesLock lock;
    if (auto found = known.find(text); found != known.end())
        return found->second;
    if (known.size() >= MOST_TEXTS || text.size() > LONGEST)
        return nullptr;
    return known[text] = intern(text);
}

inline const char *spell_integers(c10::ArrayRef<c10::IValue> items)
{
    std::string text = "[";
    for (const c10::IValue &item : items)
        text += (text.size() > 1 ? "," : "") + std::to_string(item.toInt());
    return bounded_text(text + "]");
}

inline const char *text_of_integers(c10::ArrayRef<c10::IValue> items)
{
    static auto &known = immortal<ska::flat_hash_map<uint64_t, const char *>>();
    uint64_t hash = hash_more(1, items.size());
    for (const c10::IValue &item : items) {
        if (!item.isInt() || items.size() > NT_OPERAND_RANK)
            return nullptr;
        hash = hash_more(hash, item.toInt());
    }
    {
        TablesLock lock;
        if (auto found = known.find(hash); found != known.end())
            return found->second;
    }
    const char *text = spell_integers(items);
    TablesLock lock;
    return text ? known[hash] = text : nullptr;
}

/* A foreach op has a number for each tensor. The greatest in magnitude stands for them all. */
inline std::optional<double> greatest_in(c10::ArrayRef<c10::IValue> items)
{
    std::optional<double> greatest;
    for (const c10::IValue &item : items) {
        auto number = number_in(item);
        if (number && (!greatest || std::isnan(*number) || std::abs(*number) > std::abs(*greatest)))
            greatest = number;
    }
    return greatest;
}

inline void add_scalar(Scalars &scalars, const Parameter &parameter, const c10::IValue &value)
{
    if (value.isNone() || parameter.content == Content::DULL)
        return;

    const char *text = nullptr;
    std::optional<double> number;
    if (parameter.content == Content::FORMAT)
        text = name_of(value.toScalarType());
    else if (value.isTensor())
        number = wrapped_number(*value.toTensor().unsafeGetTensorImpl());
    else if (value.isString())
        text = bounded_text(value.toStringRef());
    else if (parameter.content == Content::INTEGERS && value.isList())
        text = text_of_integers(value.toListRef());
    else
        number = value.isList() ? greatest_in(value.toListRef()) : number_in(value);

    if (text || number)
        scalars.push_back({parameter.name, text, number.value_or(0)});
}

} // namespace nantrace
