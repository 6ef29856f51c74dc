#include <stdio.h>

extern "C" int getInferLibVersion();
extern "C" int getNvOnnxParserVersion();
extern "C" bool initLibNvInferPlugins(void *logger, const char *space);

int main() {
    int version = getInferLibVersion();
    printf("getInferLibVersion gave %d\n", version);
#ifdef WITH_ONNX_PARSER
    printf("getNvOnnxParserVersion gave %d\n", getNvOnnxParserVersion());
#endif
#ifdef WITH_PLUGIN
    if (!initLibNvInferPlugins(nullptr, "")) return 1;
    printf("its plugins are registered\n");
#endif
    return version <= 0;
}
