// C's kinds of value. Tests stop at the lines that end in a mark such as "@end".
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum colour { RED, GREEN = 5, BLUE = -2 };
enum access { READ = 1, WRITE = 2, MAP = 8 };

struct flags {
    unsigned ready : 1, level : 3;
    int offset : 7;
    enum colour colour : 4;
    uint64_t wide : 45;
};

struct __attribute__((packed)) straddling {
    unsigned char low : 3;
    uint64_t across : 63;
};

struct node {
    int id;
    struct node *next;
    union {
        float real;
        uint32_t bits;
    };
    struct {
        short x, y;
    } at;
};

int shadowed = 1, counter = 41;
static double table[2][3] = {{1.5, 2.5, 3.5}, {-4, 5e20, 6.25}};
_Thread_local int own = 77;

static int twice(int n) { return 2 * n; }

static int look(int n, const char *text, struct node *list) {
    static int calls = 9;
    int falling[4] = {4, 3, 2, 1}, varying[n], shadowed = 2;
    char name[16] = "a \"b\"\n", letter = 'q';
    int8_t tiny = -5;
    uint8_t bytes[3] = {1, 200, 0};
    uint64_t huge = UINT64_MAX;
    long double extended = 2.75L;
    __int128 wider = -((__int128)1 << 100);
    double complex z = 1.5 - 2.0 * I;
    bool yes = true;
    enum colour colour = BLUE;
    enum access access = READ | MAP;
    struct flags flags = {1, 5, -33, BLUE, 0x123456789abULL};
    struct straddling straddling = {5, 0x7123456789abcdefULL};
    cl_float4 vector = {{1, 2.5F, -3, 4}};
    cl_int3 triple = {{7, 8, 9}};
    int (*function)(int) = twice, *pointer = &falling[1], *nowhere = NULL;
    void *opaque = falling;
    for (int i = 0; i < n; i++) varying[i] = i * i;
    own++, counter++, calls++;
    {
        int shadowed = 3;
        printf("%d\n", shadowed); // @inner
    }
    printf("%p", (void *)(const void *[]){name, &letter, &tiny, bytes, &huge, &extended, &wider, &z, &yes, &colour, &access, &flags, &straddling, &vector, &triple, opaque, nowhere, table}); // @end
    return function(*pointer) + varying[n - 1] + shadowed + text[0] + list->id;
}

int main(void) {
    struct node last = {2, NULL, {.real = 1}, {3, -4}}, first = {1, &last, {.bits = 0x40200000}, {5, 6}};
    return look(3, "hello", &first) == 0; // @main
}
