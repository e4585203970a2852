/* Gives the tensors of models and optimizers their names, at every step, since they may have moved.
 *
 * Listing them in Python is slow. So names.py is first asked only for the dicts and lists that hold
 * them, and is left alone if all that is in those is as an earlier listing left it. */
#pragma once

#include "tracer/pytorch/adapter/modules.h"
#include "tracer/pytorch/adapter/roles.h"

namespace nantrace
{

/* All here needs the GIL. */

/* Names a parameter's gradient, and keeps the first one found. Python's `.grad` would make an
 * object for it. */
inline void declare_gradient(const c10::TensorImpl &parameter, std::optional<WeakStorage> &first)
{
    if (!parameter.requires_grad())
        return;
    const auto &held = reinterpret_cast<const at::TensorBase &>(parameter.grad());
    const c10::TensorImpl &gradient = *held.unsafeGetTensorImpl();
    if (!is_plain(gradient))
        return;
    declare_after(parameter, gradient, ".grad", NT_ROLE_GRADIENT);
    if (!first)
        first = gradient.unsafe_storage().getWeakStorageImpl();
}

/* Declares a list of names.Named, and gives one of the gradients. */
inline std::optional<WeakStorage> declare_listed(const Object &list)
{
    std::optional<WeakStorage> some_gradient;
    each_row(list, [&](PyObject **row) {
        const c10::TensorImpl *tensor = tensor_of(row[0]);
        const char *name = text_of(row[1]);
        auto role = role_named(PyUnicode_AsUTF8(row[2]));
        const c10::TensorImpl *owner = row[3] == Py_None ? nullptr : tensor_of(row[3]);
        if (PyErr_Occurred() || !tensor || !name || !role)
            return absorb_error();

        if (owner == tensor)
            declare_if_nameless(*tensor, name, *role);
        else if (owner)
            declare_after(*owner, *tensor, name, *role);
        else
            declare(*tensor, name, *role);
        if (role == NT_ROLE_PARAMETER)
            declare_gradient(*tensor, some_gradient);
    });
    return some_gradient;
}

/* A look at what some containers hold: under which keys, where in memory, and by what names. */
class Roll
{
  public:
    std::optional<uint64_t> digest; /* empty if they cannot be seen into */
    std::vector<const c10::TensorImpl *> parameters;

    explicit Roll(const Object &holders)
    {
        bool is_clear = holders != nullptr;
        for (Py_ssize_t i = 0; is_clear && i < PyList_GET_SIZE(holders.get()); i++)
            is_clear = find_tensors(PyList_GET_ITEM(holders.get(), i), true);
        if (is_clear)
            digest = take_in_tensors();
    }

  private:
    uint64_t hash = hash_more(0, modules_learnt);
    std::vector<const c10::TensorImpl *> tensors;

    /* An optimizer's state has another holder under each parameter. */
    bool find_tensors(PyObject *holder, bool may_nest)
    {
        hash = hash_more(hash, hash_of(holder));
        bool is_clear = PyDict_Check(holder) || PyList_Check(holder);
        for (Py_ssize_t i = 0; PyList_Check(holder) && i < PyList_GET_SIZE(holder); i++)
            is_clear &= find_tensor(PyList_GET_ITEM(holder, i));
        PyObject *key, *value;
        for (Py_ssize_t at = 0; PyDict_Check(holder) && PyDict_Next(holder, &at, &key, &value);) {
            hash = hash_more(hash, hash_of(key));
            bool is_state = may_nest && PyObject_TypeCheck(key, tensor_type);
            is_clear &= is_state ? find_tensors(value, false) : find_tensor(value);
        }
        return is_clear;
    }

    /* False for a wrapper, such as a DTensor, whose data only Python can find. */
    bool find_tensor(PyObject *item)
    {
        if (!PyObject_TypeCheck(item, tensor_type))
            return true;
        const c10::TensorImpl *tensor = tensor_of(item);
        if (!tensor) {
            absorb_error();
            return false;
        }
        tensors.push_back(tensor);
        return !tensor->key_set().has(DispatchKey::Python);
    }

    uint64_t take_in_tensors()
    {
        for (const c10::TensorImpl *tensor : tensors)
            __builtin_prefetch(tensor->unsafe_storage().unsafeGetStorageImpl());
        TablesLock lock;
        for (const c10::TensorImpl *tensor : tensors)
            storages->prefetch(tensor->unsafe_storage());
        for (const c10::TensorImpl *tensor : tensors) {
            hash = hash_more(hash, hash_of(tensor));
            if (!is_plain(*tensor))
                continue;
            Extent extent{*tensor};
            Region region = extent.region() ? *extent.region() : Region{};
            for (uint64_t part : {extent.known.id, extent.start, extent.end, hash_of(region.name)})
                hash = hash_more(hash, part);
            hash = hash_more(hash, region.role);
            if (tensor->requires_grad())
                parameters.push_back(tensor);
        }
        return hash;
    }
};

/* Two functions of names.py, which take the same argument. */
struct Roster {
    const char *holders, *listing;
};

constexpr Roster MODEL_CALLED = {"holders_of_call", "tensors_of_call"};
constexpr Roster ALL_PARAMETERS = {"holders_of_parameters", "parameters"};
constexpr Roster OPTIMIZER_STEPPING = {"holders_of_optimizer", "tensors_of_optimizer"};

/* Gives one of the gradients, if there are any. */
inline std::optional<WeakStorage> declare_roster(const Roster &roster, PyObject *selves = nullptr)
{
    constexpr size_t MOST_DIGESTS = 256;
    static auto &settled = immortal<ska::flat_hash_set<uint64_t>>();
    auto key_of = [&](const Roll &roll) {
        return hash_more(*roll.digest, hash_of(roster.listing));
    };

    std::optional<WeakStorage> some_gradient;
    Object holders = ask_names(roster.holders, selves);
    if (Roll roll(holders); roll.digest && settled.count(key_of(roll))) {
        for (const c10::TensorImpl *parameter : roll.parameters)
            declare_gradient(*parameter, some_gradient);
        return some_gradient;
    }
    Object listed = ask_names(roster.listing, selves);
    some_gradient = declare_listed(listed);
    if (settled.size() == MOST_DIGESTS)
        settled.clear();
    if (Roll roll(holders); roll.digest && listed)
        settled.insert(key_of(roll));
    return some_gradient;
}

} // namespace nantrace
