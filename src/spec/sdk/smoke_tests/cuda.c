#include <stdio.h>

int cudaRuntimeGetVersion(int *);

static int failed;

/* Each of these libraries tells its major version without a GPU. */
#define ASK(function) { \
    int function(int, int *), major = 0, status = function(0, &major); \
    printf(status ? "%s gave error %d\n" : "%s gave %d\n", #function, status ? status : major); \
    failed |= status; \
}

#ifdef WITH_NVRTC
int nvrtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);
int nvrtcCompileProgram(void *, int, const char **);

static void compile_a_kernel(void) {
    void *program;
    int status = nvrtcCreateProgram(&program, "__global__ void twice(float *x) { *x *= 2; }", "twice.cu", 0, 0, 0);
    if (status == 0) status = nvrtcCompileProgram(program, 0, 0);
    printf(status ? "NVRTC gave error %d\n" : "NVRTC compiled a kernel\n", status);
    failed |= status;
}
#endif

int main(void) {
    int version = 0, status = cudaRuntimeGetVersion(&version);
    /* Before CUDA 12, even this call wants a driver and a device. */
    if (status == 35) printf("the CUDA runtime answered that it has no driver to use\n");
    else if (status == 100) printf("the CUDA runtime answered that it has no device to use\n");
    else if (status == 0) printf("the CUDA runtime is %d.%d\n", version / 1000, version % 1000 / 10);
    else printf("cudaRuntimeGetVersion gave error %d\n", failed = status);
#ifdef WITH_CUBLAS
    ASK(cublasGetProperty)
#endif
#ifdef WITH_CUBLASLT
    ASK(cublasLtGetProperty)
#endif
#ifdef WITH_CUFFT
    ASK(cufftGetProperty)
#endif
#ifdef WITH_CURAND
    ASK(curandGetProperty)
#endif
#ifdef WITH_CUSOLVER
    ASK(cusolverGetProperty)
#endif
#ifdef WITH_CUSPARSE
    ASK(cusparseGetProperty)
#endif
#ifdef WITH_NVRTC
    compile_a_kernel();
#endif
#if defined(WITH_NVJITLINK) && defined(__ELF__)
    /* The one call whose name is the same in every release came with 12.3. */
    __attribute__((weak)) int nvJitLinkVersion(unsigned *, unsigned *);
    unsigned major, minor;
    if (nvJitLinkVersion && nvJitLinkVersion(&major, &minor) == 0) printf("nvJitLinkVersion gave %u.%u\n", major, minor);
#endif
#ifdef WITH_NVVM
    int nvvmVersion(int *, int *), nvvm_major, nvvm_minor;
    if (nvvmVersion(&nvvm_major, &nvvm_minor) != 0) return 1;
    printf("nvvmVersion gave %d.%d\n", nvvm_major, nvvm_minor);
#endif
#ifdef WITH_CUPTI
    int cuptiGetVersion(unsigned *), cudaDriverGetVersion(int *), driver = 0;
    unsigned level = 0;
    cudaDriverGetVersion(&driver);
    /* With no driver, the CUPTI of CUDA 13 crashes in any call. */
    if (driver == 0 && version >= 13000) {
        printf("CUPTI needs a driver to answer\n");
    } else {
        failed |= cuptiGetVersion(&level);
        printf("cuptiGetVersion gave %u\n", level);
    }
#endif
    return failed != 0;
}
