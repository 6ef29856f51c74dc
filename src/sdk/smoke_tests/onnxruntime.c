#include <stdio.h>

struct base { const void *(*api)(unsigned); const char *(*version)(void); };
const struct base *OrtGetApiBase(void);

int main(void) {
    const struct base *base = OrtGetApiBase();
    if (!base->api(1)) return 1;
    printf("ONNX Runtime %s gave its API\n", base->version());
    return 0;
}
