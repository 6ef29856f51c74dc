#include <stdio.h>

int cudaRuntimeGetVersion(int *);

int main(void) {
    int version = 0, status = cudaRuntimeGetVersion(&version);
    /* Before CUDA 12, even this call wants a driver. */
    if (status == 35) printf("the CUDA runtime answered that it has no driver to use\n");
    else if (status == 0) printf("the CUDA runtime is %d.%d\n", version / 1000, version % 1000 / 10);
    else printf("cudaRuntimeGetVersion gave error %d\n", status);
    return status != 0 && status != 35;
}
