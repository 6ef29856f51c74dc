#include <stdio.h>

int ncclGetVersion(int *);

int main(void) {
    int version = 0, status = ncclGetVersion(&version);
    printf("ncclGetVersion gave %d\n", version);
    return status != 0;
}
