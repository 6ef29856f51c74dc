// Arm NN has only a C++ API. This gives Rust one C function that runs a ReLU network.

#include <armnn/ArmNN.hpp>

#include <cstdio>
#include <stdexcept>

static void run(const char *backends, const float *input, float *output, unsigned length) {
    using namespace armnn;

    IRuntime::CreationOptions options;
    options.m_DynamicBackendsPath = backends;
    IRuntimePtr runtime = IRuntime::Create(options);
    if (!runtime->GetDeviceSpec().GetSupportedBackends().count(Compute::CpuRef)) {
        throw std::runtime_error("the CpuRef backend is not installed");
    }

    ActivationDescriptor relu;
    relu.m_Function = ActivationFunction::ReLu;
    INetworkPtr network = INetwork::Create();
    IConnectableLayer *layers[] = {network->AddInputLayer(0), network->AddActivationLayer(relu),
                                   network->AddOutputLayer(0)};
    TensorInfo info(TensorShape({1, length}), DataType::Float32);
    for (int from = 0; from < 2; ++from) {
        layers[from]->GetOutputSlot(0).Connect(layers[from + 1]->GetInputSlot(0));
        layers[from]->GetOutputSlot(0).SetTensorInfo(info);
    }

    NetworkId id;
    if (runtime->LoadNetwork(id, Optimize(*network, {Compute::CpuRef}, runtime->GetDeviceSpec())) != Status::Success) {
        throw std::runtime_error("the network did not load");
    }
    TensorInfo input_info = info;
#if ARMNN_MAJOR_VERSION >= 26
    input_info.SetConstant(true);
#endif
    if (runtime->EnqueueWorkload(id, {{0, ConstTensor(input_info, input)}}, {{0, Tensor(info, output)}}) !=
        Status::Success) {
        throw std::runtime_error("the network did not run");
    }
}

extern "C" const char *shim_version() { return ARMNN_VERSION; }

// An exception must not cross into Rust.
extern "C" bool shim_relu(const char *backends, const float *input, float *output, unsigned length) {
    try {
        run(backends, input, output, length);
        return true;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "Arm NN: %s\n", error.what());
        return false;
    }
}
