#include <stdio.h>

struct base { const void *(*api)(unsigned); const char *(*version)(void); };
const struct base *OrtGetApiBase(void);

#if defined(WITH_CUDA) && defined(__ELF__)
#include <dlfcn.h>
#include <string.h>

/* Before glibc 2.34 it is in a library that only ONNX Runtime links. */
#pragma weak dlopen

/* The places of these functions in `OrtApi`, which only ever grows at its end. */
enum { GET_ERROR_MESSAGE = 2, CREATE_ENV_WITH_LOGGER = 4, CREATE_SESSION_OPTIONS = 10 };
enum { LOG_ERRORS = 3 };
typedef void logger(void *, int, const char *, const char *, const char *, const char *);
__attribute__((weak)) void *OrtSessionOptionsAppendExecutionProvider_CUDA(void *, int);
__attribute__((weak)) void *OrtSessionOptionsAppendExecutionProvider_Tensorrt(void *, int);

/* The loader's own words. Some releases put them in the status, and others only in the log. */
static char logged[2048];

static void keep(void *unused, int severity, const char *category, const char *id,
                 const char *place, const char *message) {
    strncat(logged, message, sizeof logged - strlen(logged) - 1);
}

/* ONNX Runtime loads a provider when it is added to a session's options. */
static int add(void *const *api, const char *name, void *(*append)(void *, int)) {
    void *options;
    if (!append) return 0;
    if (((void *(*)(void **))api[CREATE_SESSION_OPTIONS])(&options)) return 1;
    logged[0] = 0;
    void *status = append(options, 0);
    const char *why = status ? ((const char *(*)(void *))api[GET_ERROR_MESSAGE])(status) : "";
    if (strstr(why, "libcuda.so") || strstr(logged, "libcuda.so")) {
        printf("the %s provider needs a driver to load\n", name);
    } else if (strstr(why, "Failed to load")) {
        printf("%s %s\n", why, logged);
        return 1;
    } else {
        printf("the %s provider loaded\n", name);
    }
    return 0;
}

/* Before 1.23, the CUDA provider crashes while it loads if there is no driver. */
static int would_crash(const char *version) {
    int minor;
    if (sscanf(version, "1.%d", &minor) != 1 || minor >= 23) return 0;
    return dlopen && !dlopen("libcuda.so.1", RTLD_LAZY);
}

static int load_providers(void *const *api, const char *version) {
    void *env;
    if (!OrtSessionOptionsAppendExecutionProvider_CUDA) return 0;
    if (would_crash(version)) {
        printf("the CUDA provider of this release needs a driver to load, and crashes without one\n");
        return 0;
    }
    void *(*create_env)(logger *, void *, int, const char *, void **) = api[CREATE_ENV_WITH_LOGGER];
    if (create_env(keep, NULL, LOG_ERRORS, "check", &env)) return 1;
#ifdef WITH_TENSORRT
    if (add(api, "TensorRT", OrtSessionOptionsAppendExecutionProvider_Tensorrt)) return 1;
#endif
    return add(api, "CUDA", OrtSessionOptionsAppendExecutionProvider_CUDA);
}
#else
#define load_providers(api, version) 0
#endif

int main(void) {
    const struct base *base = OrtGetApiBase();
    if (!base->api(1)) return 1;
    printf("ONNX Runtime %s gave its API\n", base->version());
    return load_providers(base->api(1), base->version());
}
