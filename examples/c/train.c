/* Trains the digits network without Python. export_digits.py makes digits.h, digits.o and the data. */
#include <stdio.h>
#include <stdlib.h>

#include "digits.h"

enum { PIXELS = 8 * 8 };

static void *read_array(FILE *file, int64_t count, size_t item) {
    void *array = calloc(count, item);
    if (!array || fread(array, item, count, file) != (size_t)count) {
        fprintf(stderr, "cannot read the data\n");
        exit(1);
    }
    return array;
}

int main(int argc, char **argv) {
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s digits.bin [steps]\n", argv[0]);
        return 2;
    }
    int64_t steps = argc > 2 ? atoll(argv[2]) : 300;
    int64_t *sizes = read_array(file, 3, sizeof *sizes), batches = sizes[1], batch = sizes[2];
    float *weights = read_array(file, sizes[0], sizeof *weights);
    float *images = read_array(file, batches * batch * PIXELS, sizeof *images);
    int64_t *labels = read_array(file, batches * batch, sizeof *labels);
    fclose(file);

    digits_context *context = digits_context_create();
    pullback_status status = PULLBACK_OK;
    for (int64_t step = 0; step < steps && status == PULLBACK_OK; step++) {
        int64_t first = step % batches * batch;
        float loss;
        status = digits_step(context, weights, images + first * PIXELS, labels + first, step, weights, &loss);
        if (status == PULLBACK_OK)
            printf("step %lld: loss %.9g\n", (long long)step, loss);
        else
            fprintf(stderr, "%s\n", digits_context_error(context));
    }
    digits_context_destroy(context);
    free(sizes), free(weights), free(images), free(labels);
    return status;
}
