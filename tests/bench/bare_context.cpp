// The least that a CUDA program does: it makes one context, and exits.
#include <cuda.h>
#include <dlfcn.h>

int main() {
  void* const cuda = dlopen("libcuda.so.1", RTLD_NOW);
  if (cuda == nullptr) return 1;
  auto* const init = reinterpret_cast<decltype(cuInit)*>(dlsym(cuda, "cuInit"));
  auto* const retain = reinterpret_cast<decltype(cuDevicePrimaryCtxRetain)*>(
      dlsym(cuda, "cuDevicePrimaryCtxRetain"));
  CUcontext context = nullptr;
  return init(0) == CUDA_SUCCESS && retain(&context, 0) == CUDA_SUCCESS ? 0 : 1;
}
