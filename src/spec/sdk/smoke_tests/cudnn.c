#include <stdio.h>

size_t cudnnGetVersion(void);

int main(void) {
    unsigned long version = cudnnGetVersion();
    printf("cudnnGetVersion gave %lu\n", version);
    return version == 0;
}
