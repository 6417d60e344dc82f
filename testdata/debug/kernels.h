// Included by kernels.cl.
#define BIAS 100
#define HEAD out[0]
#define EARLIEST HEAD

inline int twice(int x) {
    int doubled = 2 * x; // @doubled
    return doubled; // @return-doubled
}
