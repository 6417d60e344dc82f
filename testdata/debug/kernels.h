// Included by kernels.cl.
#define BIAS 100

inline int twice(int x) {
    int doubled = 2 * x; // @doubled
    return doubled; // @return-doubled
}
