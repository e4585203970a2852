/* The hooks that nvcc's generated code calls. An image is loaded when it is first needed. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "tests/sim/runtime/runtime.h"

/* PyTorch registers some 35,000 symbols. */
#define BUCKETS 16381

typedef struct {
    const void *image; /* NULL once unregistered */
    CUlibrary library;
} fat_binary;

typedef struct symbol {
    const void *host;
    const char *name;
    fat_binary *binary;
    CUkernel kernel;
    struct symbol *next;
} symbol;

typedef struct {
    dim3 grid, block;
    size_t shared_bytes;
    void *stream;
} configuration;

static symbol *buckets[BUCKETS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

/* Apart from the table's, since that one is taken under the loader's lock and this is held over
 * driver calls, whose hooks may need the loader. */
static pthread_mutex_t loading_lock = PTHREAD_MUTEX_INITIALIZER;

/* A launch's arguments may themselves launch kernels. */
static _Thread_local configuration configurations[8];
static _Thread_local size_t configuration_count;

void **__cudaRegisterFatBinary(void *image)
{
    fat_binary *binary = sim_alloc(sizeof *binary);
    binary->image = image;
    return (void **)binary;
}

void __cudaRegisterFatBinaryEnd(void **binary)
{
    (void)binary;
}

bool __cudaInitModule(void **binary)
{
    return binary != NULL;
}

void __cudaUnregisterFatBinary(void **handle)
{
    fat_binary *binary = (fat_binary *)handle;
    binary->image = NULL;
    if (binary->library)
        driver.LibraryUnload(binary->library);
}

static void add_symbol(void **binary, const void *host, const char *name)
{
    symbol *added = sim_alloc(sizeof *added);
    symbol **bucket = &buckets[(uintptr_t)host % BUCKETS];
    pthread_mutex_lock(&table_lock);
    *added = (symbol){host, name, (fat_binary *)binary, NULL, *bucket};
    *bucket = added;
    pthread_mutex_unlock(&table_lock);
}

/* Both are passed further arguments, which say nothing that the PTX does not. */
void __cudaRegisterFunction(void **binary, const char *host, char *device, const char *name)
{
    (void)device;
    add_symbol(binary, host, name);
}

void __cudaRegisterVar(void **binary, char *host, char *device, const char *name)
{
    (void)device;
    add_symbol(binary, host, name);
}

static symbol *find_symbol(const void *host)
{
    pthread_mutex_lock(&table_lock);
    symbol *found = buckets[(uintptr_t)host % BUCKETS];
    while (found && (found->host != host || !found->binary->image))
        found = found->next;
    pthread_mutex_unlock(&table_lock);
    return found;
}

static CUresult load(symbol *wanted, bool is_kernel)
{
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    void *yes = (void *)1;
    fat_binary *binary = wanted->binary;
    CUresult status = CUDA_SUCCESS;
    pthread_mutex_lock(&loading_lock);
    if (!binary->library)
        status = driver.LibraryLoadData(&binary->library, binary->image, NULL, NULL, 0, &option,
                                        &yes, 1);
    if (status == CUDA_SUCCESS && is_kernel && !wanted->kernel)
        status = driver.LibraryGetKernel(&wanted->kernel, binary->library, wanted->name);
    pthread_mutex_unlock(&loading_lock);
    return status;
}

cudaError_t registry_kernel(CUkernel *kernel, const void *host)
{
    TRY(link_bind());
    REQUIRE(host, cudaErrorInvalidDeviceFunction);
    symbol *found = find_symbol(host);
    if (found)
        TRY(load(found, true));
    /* What was never registered may be a cudaKernel_t. The driver will tell. */
    *kernel = found ? found->kernel : (CUkernel)host;
    return cudaSuccess;
}

cudaError_t registry_function(CUfunction *function, const void *host)
{
    CUkernel kernel = NULL;
    TRY(registry_kernel(&kernel, host));
    return note_status(driver.KernelGetFunction(function, kernel));
}

cudaError_t registry_variable(CUdeviceptr *address, size_t *size, const void *host)
{
    TRY(link_bind());
    symbol *found = find_symbol(host);
    REQUIRE(found, cudaErrorInvalidSymbol);
    TRY(load(found, false));
    return note_status(driver.LibraryGetGlobal(address, size, found->binary->library, found->name));
}

/* nvcc keeps the answer for ever, so it is the host address, which cannot fail or go stale. */
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *host)
{
    *kernel = (cudaKernel_t)host;
    return cudaSuccess;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void *stream)
{
    REQUIRE(configuration_count < COUNT_OF(configurations), cudaErrorInvalidConfiguration);
    configurations[configuration_count++] = (configuration){grid, block, shared_bytes, stream};
    return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void **stream)
{
    REQUIRE(configuration_count, cudaErrorMissingConfiguration);
    const configuration *top = &configurations[--configuration_count];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}
