/* What an operator does with each of its arguments, worked out once from its schema. */
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>

#include "tracer/pytorch/adapter/hush.h"
#include "tracer/pytorch/adapter/tensors.h"
#include "tracer/pytorch/adapter/traits.h"

namespace nantrace
{

/* What an argument's type says of it as a scalar. */
enum class Content {
    DULL, /* such as a layout or a list of tensors */
    FORMAT,
    INTEGERS,
    OTHER,
};

struct Parameter {
    const char *name;
    Use use;
    Content content;
};

class Operator
{
  public:
    const char *name; /* with no overload */
    bool is_aten = std::string_view(name).starts_with("aten::");
    std::vector<Parameter> arguments, results;
    unsigned new_results = 0;             /* that are no view */
    const char *name_in_schema = nullptr; /* PyTorch gives this address with each call */
    mutable InnerOps inner_ops;

    /* For a call that has no schema. */
    explicit Operator(const char *name) : name(name), composite(false), writes(true)
    {
    }

    explicit Operator(const c10::OperatorHandle &handle)
        : name(intern(handle.schema().name())),
          composite(handle.hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd))
    {
        for (const TraitRule &rule : TRAIT_RULES)
            traits |= lists(rule.ops, name) ? rule.traits : 0;
        for (DispatchKey key : {DispatchKey::CPU, DispatchKey::CUDA})
            own_backends[key == DispatchKey::CUDA] = handle.hasKernelForDispatchKey(key);
        for (DispatchKey key : {DispatchKey::AutocastCPU, DispatchKey::AutocastCUDA}) {
            if (handle.hasKernelForDispatchKey(key))
                forwarding_keys = forwarding_keys.add(key);
        }
        read_schema(handle.schema());
        if (handle.hasTag(at::Tag::inplace_view) && !has(RESIZES))
            traits |= IGNORED;
    }

    bool has(unsigned trait) const
    {
        return traits & trait;
    }

    /* Not so for those of torch.library, which are often made of ATen's. */
    bool hides_inner_ops() const
    {
        return is_aten || has(COLLECTIVE);
    }

    bool touches_data() const
    {
        return !has(IGNORED) &&
               (writes || has(SHOWS | EXPOSES | ADOPTS | ONLY_CHECKS | RESIZES) || has(COLLECTIVE));
    }

    /* Whether a call with these keys only leads to other ops, or to itself once more. */
    bool is_transparent(c10::DispatchKeySet keys) const
    {
        bool on_cuda = keys.has_backend(c10::BackendComponent::CUDABit);
        return keys.has_any(forwarding_keys) ||
               (composite && !own_backends[on_cuda] && !has(WHOLE));
    }

    /* Null if it has no such argument. */
    const c10::IValue *argument(std::string_view wanted, c10::ArrayRef<const c10::IValue> all) const
    {
        for (size_t i = 0; i < arguments.size(); i++) {
            if (wanted == arguments[i].name)
                return &all[i];
        }
        return nullptr;
    }

  private:
    unsigned traits = 0;
    bool composite, own_backends[2] = {}, writes = false;
    c10::DispatchKeySet forwarding_keys = WRAPPER_KEYS;

    Parameter parameter(const std::string &own_name, Use use, const c10::Argument &declared)
    {
        for (const UseRule &rule : USE_RULES) {
            if (lists(rule.ops, name) && lists(rule.arguments, own_name))
                use = rule.use;
        }
        c10::TypePtr type = declared.real_type();
        if (type->kind() == c10::TypeKind::OptionalType)
            type = type->containedType(0);
        writes |= use >= Use::WRITTEN && holds_tensors(*type);
        return {intern(own_name), use,
                own_name == "pin_memory" ? Content::DULL : content_of(*type)};
    }

    static Content content_of(const c10::Type &type)
    {
        using Kind = c10::TypeKind;
        if (type.kind() == Kind::ScalarTypeType)
            return Content::FORMAT;
        if (type.kind() == Kind::LayoutType || type.kind() == Kind::MemoryFormatType)
            return Content::DULL;
        if (type.kind() != Kind::ListType)
            return Content::OTHER;
        Kind item = type.containedType(0)->kind();
        if (item == Kind::IntType || item == Kind::SymIntType)
            return Content::INTEGERS;
        return holds_tensors(type) ? Content::DULL : Content::OTHER;
    }

    static bool holds_tensors(const c10::Type &type)
    {
        auto inner = type.containedTypes();
        return type.kind() == c10::TypeKind::TensorType ||
               (inner.size() == 1 && holds_tensors(*inner[0]));
    }

    void read_schema(const c10::FunctionSchema &schema)
    {
        for (const c10::Argument &argument : schema.arguments()) {
            bool mutated = argument.alias_info() && argument.alias_info()->isWrite();
            Use use = !mutated ? Use::READ : argument.is_out() ? Use::WRITTEN : Use::UPDATED;
            arguments.push_back(parameter(argument.name(), use, argument));
        }
        for (const c10::Argument &result : schema.returns()) {
            std::string number = schema.returns().size() > 1 ? std::to_string(results.size()) : "";
            std::string own_name = result.name().empty() ? "result" + number : result.name();
            Use use = result.alias_info() ? Use::UNREAD : Use::WRITTEN; /* a view, or an argument */
            results.push_back(parameter(own_name, use, result));
            new_results += results.back().use == Use::WRITTEN;
        }
    }
};

inline const Operator *look_up_operator(const at::RecordFunction &range, const char *name)
{
    /* A library may be unloaded, and the address of a name reused. */
    static auto &known = immortal<ska::flat_hash_map<const char *, const Operator *>>();
    {
        TablesLock lock;
        auto found = known.find(name);
        if (found != known.end() && strcmp(found->second->name, name) == 0 &&
            found->second->arguments.size() == range.inputs().size())
            return found->second;
    }
    auto full_name = range.operator_name();
    auto handle = full_name ? c10::Dispatcher::singleton().findSchema(*full_name) : std::nullopt;
    if (!handle || handle->schema().arguments().size() != range.inputs().size())
        return nullptr;
    auto *op = new Operator(*handle);
    op->name_in_schema = name;
    TablesLock lock;
    return known[name] = op;
}

/* Null for a range that is no operator. ATen is never unloaded, so its own need no second look. */
inline const Operator *operator_of(const at::RecordFunction &range, const char *name)
{
    static std::array<std::atomic<const Operator *>, 2048> recent;
    auto &slot = recent[hash_of(name) % recent.size()];
    const Operator *op = slot;
    if (op && op->name_in_schema == name)
        return op;
    op = look_up_operator(range, name);
    if (op && op->is_aten)
        slot = op;
    return op;
}

} // namespace nantrace
