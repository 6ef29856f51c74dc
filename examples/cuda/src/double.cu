__global__ void double_each(int *values) { values[threadIdx.x] *= 2; }

// Doubles `*value` on the GPU, and returns the runtime's status.
extern "C" int double_on_gpu(int *value) {
    int *copy = nullptr;
    cudaError_t status = cudaMalloc(&copy, sizeof *value);
    if (!status) status = cudaMemcpy(copy, value, sizeof *value, cudaMemcpyHostToDevice);
    if (!status) {
        double_each<<<1, 1>>>(copy);
        status = cudaGetLastError();
    }
    if (!status) status = cudaMemcpy(value, copy, sizeof *value, cudaMemcpyDeviceToHost);
    cudaFree(copy);
    return status;
}
