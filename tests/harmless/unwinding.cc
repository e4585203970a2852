// Unwinds the stack in each way that C++ can. A second unwinder in the process would break some.
#include <cstdio>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

struct Witness {
    const char *occasion;

    ~Witness()
    {
        printf("destroyed on %s\n", occasion);
    }
};

static void *leave(void *)
{
    Witness witness{"pthread_exit"};
    pthread_exit(nullptr);
}

static void *await_cancellation(void *)
{
    Witness witness{"pthread_cancel"};
    for (;;)
        pause();
}

extern "C" void plugin_main()
{
    try {
        Witness witness{"throw"};
        throw std::runtime_error("caught");
    } catch (const std::exception &error) {
        puts(error.what());
    }

    pthread_t thread;
    pthread_create(&thread, nullptr, leave, nullptr);
    pthread_join(thread, nullptr);

    pthread_create(&thread, nullptr, await_cancellation, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
}
