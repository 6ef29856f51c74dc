#include <armnn/ArmNN.hpp>
#include <cstdio>
#include <cstring>
#ifdef WITH_TFLITE_PARSER
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#endif
#ifdef WITH_ONNX_PARSER
#include <armnnOnnxParser/IOnnxParser.hpp>
#endif
#ifdef WITH_CAFFE_PARSER
#include <armnnCaffeParser/ICaffeParser.hpp>
#endif
#ifdef WITH_TF_PARSER
#include <armnnTfParser/ITfParser.hpp>
#endif
#ifdef WITH_SERIALIZER
#include <armnnSerializer/ISerializer.hpp>
#endif

#define MAKE(type) if (type::Create()) std::printf("it made an %s\n", #type); else return 1;

#if defined(WITH_CPUREF) || defined(WITH_CPUACC) || defined(WITH_GPUACC)
using namespace armnn;

// Runs a ReLU. A backend that has no device to use is not among those that the runtime has.
static bool runs_on(IRuntime &runtime, const char *backend) {
    if (!runtime.GetDeviceSpec().GetSupportedBackends().count(backend)) {
        std::printf("%s is not available on this machine\n", backend);
        return std::strcmp(backend, "GpuAcc") == 0;
    }
    INetworkPtr network = INetwork::Create();
    ActivationDescriptor relu;
    relu.m_Function = ActivationFunction::ReLu;
    IConnectableLayer *layers[] = {network->AddInputLayer(0), network->AddActivationLayer(relu), network->AddOutputLayer(0)};
    TensorInfo info(TensorShape({1, 3}), DataType::Float32);
    for (int i = 0; i < 2; i++) {
        layers[i]->GetOutputSlot(0).Connect(layers[i + 1]->GetInputSlot(0));
        layers[i]->GetOutputSlot(0).SetTensorInfo(info);
    }
    NetworkId id;
    if (runtime.LoadNetwork(id, Optimize(*network, {backend}, runtime.GetDeviceSpec())) != Status::Success) return false;
    float in[] = {-1, 0, 2}, out[] = {9, 9, 9};
    TensorInfo input = info;
#if ARMNN_MAJOR_VERSION >= 27
    input.SetConstant(true);
#endif
    runtime.EnqueueWorkload(id, {{0, ConstTensor(input, in)}}, {{0, Tensor(info, out)}});
    std::printf("on %s, ReLU of [-1, 0, 2] is [%g, %g, %g]\n", backend, out[0], out[1], out[2]);
    return out[0] == 0 && out[2] == 2;
}

static bool backends_run(const char *plugin_dir) {
    IRuntime::CreationOptions options;
    if (plugin_dir) options.m_DynamicBackendsPath = plugin_dir;
    IRuntimePtr runtime = IRuntime::Create(options);
    bool all = true;
#ifdef WITH_CPUREF
    all &= runs_on(*runtime, "CpuRef");
#endif
#ifdef WITH_CPUACC
    all &= runs_on(*runtime, "CpuAcc");
#endif
#ifdef WITH_GPUACC
    all &= runs_on(*runtime, "GpuAcc");
#endif
    return all;
}
#else
static bool backends_run(const char *) { return true; }
#endif

int main(int, char **arguments) {
    armnn::INetworkPtr network = armnn::INetwork::Create();
    if (!network->AddInputLayer(0)) return 1;
    std::printf("Arm NN %s built a network\n", ARMNN_VERSION);
#ifdef WITH_TFLITE_PARSER
    MAKE(armnnTfLiteParser::ITfLiteParser)
#endif
#ifdef WITH_ONNX_PARSER
    MAKE(armnnOnnxParser::IOnnxParser)
#endif
#ifdef WITH_CAFFE_PARSER
    MAKE(armnnCaffeParser::ICaffeParser)
#endif
#ifdef WITH_TF_PARSER
    MAKE(armnnTfParser::ITfParser)
#endif
#ifdef WITH_SERIALIZER
    MAKE(armnnSerializer::ISerializer)
#endif
    return !backends_run(arguments[1]);
}
