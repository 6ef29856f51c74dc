#include <stdio.h>

extern "C" int getInferLibVersion();

int main() {
    int version = getInferLibVersion();
    printf("getInferLibVersion gave %d\n", version);
    return version <= 0;
}
