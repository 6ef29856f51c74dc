#include <stdio.h>
#include <string.h>

struct version { const char *build, *description; };
int ov_get_openvino_version(struct version *);
int ov_core_create(void **);
int ov_core_get_property(void *, const char *, const char *, char **);
int ov_core_read_model_from_memory_buffer(void *, const char *, size_t, void *, void **);
int ov_core_compile_model(void *, void *, const char *, size_t, void **, ...);
int ov_compiled_model_create_infer_request(void *, void **);
int ov_infer_request_get_input_tensor(void *, void **);
int ov_infer_request_get_output_tensor(void *, void **);
int ov_infer_request_infer(void *);
int ov_tensor_data(void *, void **);

#define MUST(call) if (call) { printf("%s failed\n", #call); return 1; }
#define PORT(id) "<port id='" id "' precision='FP32'><dim>3</dim></port>"

#ifdef WITH_CPU
static int infer(void *core) {
    const char *relu =
        "<net name='relu' version='11'><layers>"
        "<layer id='0' name='x' type='Parameter' version='opset1'><data shape='3' element_type='f32'/>"
        "<output>" PORT("0") "</output></layer>"
        "<layer id='1' name='y' type='ReLU' version='opset1'><input>" PORT("0") "</input><output>" PORT("1") "</output></layer>"
        "<layer id='2' name='z' type='Result' version='opset1'><input>" PORT("0") "</input></layer></layers><edges>"
        "<edge from-layer='0' from-port='0' to-layer='1' to-port='0'/>"
        "<edge from-layer='1' from-port='1' to-layer='2' to-port='0'/></edges></net>";
    void *model, *compiled, *request, *tensor, *data;
    MUST(ov_core_read_model_from_memory_buffer(core, relu, strlen(relu), 0, &model))
    MUST(ov_core_compile_model(core, model, "CPU", 0, &compiled))
    MUST(ov_compiled_model_create_infer_request(compiled, &request))
    MUST(ov_infer_request_get_input_tensor(request, &tensor) || ov_tensor_data(tensor, &data))
    float *values = data;
    values[0] = -1, values[1] = 0, values[2] = 2;
    MUST(ov_infer_request_infer(request))
    MUST(ov_infer_request_get_output_tensor(request, &tensor) || ov_tensor_data(tensor, &data))
    values = data;
    printf("on the CPU, ReLU of [-1, 0, 2] is [%g, %g, %g]\n", values[0], values[1], values[2]);
    return values[0] != 0 || values[2] != 2;
}
#endif

int main(void) {
    struct version version;
    void *core;
    MUST(ov_get_openvino_version(&version) || ov_core_create(&core))
    printf("OpenVINO %s made a core\n", version.build);
#ifdef WITH_ONNX
    /* A model with one Relu, from x to y. */
    static const char onnx[] =
        "\x08\x07\x3a\x33\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu\x12\x01g"
        "\x5a\x0f\x0a\x01x\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x03"
        "\x62\x0f\x0a\x01y\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x03\x42\x02\x10\x0d";
    void *model;
    MUST(ov_core_read_model_from_memory_buffer(core, onnx, sizeof onnx - 1, 0, &model))
    printf("it read an ONNX model\n");
#endif
    /* Asking loads the plugin. With no device it may give an error, which is no fault of the install. */
    char *devices;
    (void)devices;
#ifdef WITH_GPU
    printf("GPUs: [%s]\n", ov_core_get_property(core, "GPU", "AVAILABLE_DEVICES", &devices) ? "" : devices);
#endif
#ifdef WITH_NPU
    printf("NPUs: [%s]\n", ov_core_get_property(core, "NPU", "AVAILABLE_DEVICES", &devices) ? "" : devices);
#endif
#ifdef WITH_CPU
    return infer(core);
#else
    return 0;
#endif
}
