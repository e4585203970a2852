/* Once loaded, has PyTorch tell of every op as it tells the adapter, and does nothing with that. */
#include <ATen/record_function.h>

namespace
{

std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction &)
{
    return nullptr;
}

void on_end(const at::RecordFunction &, at::ObserverContext *)
{
}

const at::CallbackHandle callback =
    at::addGlobalCallback(at::RecordFunctionCallback(on_start, on_end)
                              .needsInputs(true)
                              .needsOutputs(true)
                              .scopes({at::RecordScope::FUNCTION}));

} // namespace
