#include <stdio.h>

struct base { const void *(*api)(unsigned); const char *(*version)(void); };
const struct base *OrtGetApiBase(void);

#if defined(WITH_CUDA) && defined(__ELF__)
#include <string.h>

/* The places of these functions in `OrtApi`, which only ever grows at its end. */
enum { GET_ERROR_MESSAGE = 2, CREATE_ENV = 3, CREATE_SESSION_OPTIONS = 10 };
__attribute__((weak)) void *OrtSessionOptionsAppendExecutionProvider_CUDA(void *, int);
__attribute__((weak)) void *OrtSessionOptionsAppendExecutionProvider_Tensorrt(void *, int);

/* ONNX Runtime loads a provider when it is added to a session's options. */
static int add(void *const *api, const char *name, void *(*append)(void *, int)) {
    void *options;
    if (!append) return 0;
    if (((void *(*)(void **))api[CREATE_SESSION_OPTIONS])(&options)) return 1;
    void *status = append(options, 0);
    const char *why = status ? ((const char *(*)(void *))api[GET_ERROR_MESSAGE])(status) : "";
    if (strstr(why, "libcuda.so")) {
        printf("the %s provider needs a driver to load\n", name);
    } else if (strstr(why, "Failed to load")) {
        printf("%s\n", why);
        return 1;
    } else {
        printf("the %s provider loaded\n", name);
    }
    return 0;
}

static int load_providers(void *const *api) {
    void *env;
    if (!OrtSessionOptionsAppendExecutionProvider_CUDA) return 0;
    if (((void *(*)(int, const char *, void **))api[CREATE_ENV])(4, "check", &env)) return 1;
#ifdef WITH_TENSORRT
    if (add(api, "TensorRT", OrtSessionOptionsAppendExecutionProvider_Tensorrt)) return 1;
#endif
    return add(api, "CUDA", OrtSessionOptionsAppendExecutionProvider_CUDA);
}
#else
#define load_providers(api) 0
#endif

int main(void) {
    const struct base *base = OrtGetApiBase();
    if (!base->api(1)) return 1;
    printf("ONNX Runtime %s gave its API\n", base->version());
    return load_providers(base->api(1));
}
