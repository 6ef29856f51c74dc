#include <stdint.h>
#include <stdio.h>

namespace at { int get_num_threads(); }

// The C interface came with 2.2, so the program must link without it.
#ifdef __ELF__
extern "C" {
__attribute__((weak)) int32_t aoti_torch_dtype_float32();
__attribute__((weak)) int32_t aoti_torch_device_type_cpu();
__attribute__((weak)) int32_t aoti_torch_empty_strided(int64_t, const int64_t *, const int64_t *, int32_t, int32_t, int32_t, void **);
__attribute__((weak)) int32_t aoti_torch_get_data_ptr(void *, void **);
__attribute__((weak)) int32_t aoti_torch_cpu_mm_out(void *, void *, void *);
}

static float *matrix(void **tensor) {
    const int64_t sizes[] = {2, 2}, strides[] = {2, 1};
    void *data = 0;
    if (aoti_torch_empty_strided(2, sizes, strides, aoti_torch_dtype_float32(), aoti_torch_device_type_cpu(), 0, tensor) == 0)
        aoti_torch_get_data_ptr(*tensor, &data);
    return (float *)data;
}

static int multiply() {
    void *input, *output;
    float *in = matrix(&input), *out = matrix(&output);
    if (!in || !out) return 1;
    for (int i = 0; i < 4; i++) in[i] = i + 1;
    if (aoti_torch_cpu_mm_out(output, input, input) != 0) return 1;
    printf("[1 2; 3 4] squared is [%g %g; %g %g]\n", out[0], out[1], out[2], out[3]);
    return out[0] != 7 || out[3] != 22;
}
#endif

#ifdef WITH_CUDA

namespace torch { namespace cuda { size_t device_count(); } }
#endif

int main() {
    printf("libtorch has %d threads\n", at::get_num_threads());
#ifdef WITH_CUDA
    printf("it sees %d CUDA devices\n", (int)torch::cuda::device_count());
#endif
#ifdef __ELF__
    if (aoti_torch_cpu_mm_out) return multiply();
#endif
}
