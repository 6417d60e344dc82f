// Control flow to step through, and values that an optimiser moves about.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

struct pair {
    int low;
    double high;
};

static jmp_buf escape;
static int cells[1 << 16];
long total;

__attribute__((noinline)) int factorial(int n) {
    if (n <= 1) // @factorial
        return 1;
    int rest = factorial(n - 1); // @recurse
    return n * rest;             // @product
}

static inline __attribute__((always_inline)) int clamp(int value, int limit) {
    int over = value - limit; // @clamp
    total += over;
    return over > 0 ? limit : value;
}

__attribute__((noinline)) double mix(int count, double scale, struct pair pair) {
    double sum = pair.high;
    int steps = count * 3;
    struct pair moving = {pair.low, scale};
    for (int i = 0; i < count; i++) {
        int bounded = clamp(i * 7, 10); // @bounded
        moving.low += factorial(bounded % 4);
        sum += bounded * scale;
        steps -= moving.low;
    }
    printf("%d\n", steps); // @mixed
    return sum;
}

__attribute__((noinline)) void leap(void) { longjmp(escape, 1); }

static int order(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b; // @order
}

int main(int argc, char **argv) {
    int sorted[] = {2, 1}; // @start
    int six = factorial(3);
    struct pair pair = {argc, 0.5};
    double mixed = mix(argc + 2, 1.5, pair);
    if (mixed > six && argv[0])
        total++;
    for (int i = 0; i < 20000000; i++) cells[i & 0xffff] += i & 1; // @long
    qsort(sorted, 2, sizeof *sorted, order);                       // @sort
    if (setjmp(escape) == 0)
        leap();                                    // @leap
    printf("total %ld %d\n", total, cells[1] > 0); // @last
    return 0;
}
