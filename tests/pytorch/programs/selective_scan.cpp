// The pybind side of selective_scan.cu. torch/extension.h would take three times as long to
// compile.
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/utils/pybind.h>

extern "C" void launch_scan(int channels, int length, void *inputs, void *gates, void *decays,
                            void *outputs, cudaStream_t stream);

static at::Tensor scan(const at::Tensor &inputs, const at::Tensor &gates, const at::Tensor &decays)
{
    at::Tensor outputs = at::empty_like(inputs);
    launch_scan(inputs.size(0), inputs.size(1), inputs.data_ptr<at::Half>(),
                gates.data_ptr<at::Half>(), decays.data_ptr<float>(), outputs.data_ptr(),
                c10::cuda::getCurrentCUDAStream());
    return outputs;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module)
{
    module.def("scan", scan);
}
