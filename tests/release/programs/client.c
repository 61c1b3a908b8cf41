/* Calls the exported `@main` of loops.mlir, and every function of a context. */
#include <stdio.h>
#include <stdlib.h>

#include "loops.h"

int main(void) {
    loops_context *context = loops_context_create();
    const double x[] = {0.5, -0.25, 1.0};
    double y, *states, *dx;
    int64_t rows, slopes;
    pullback_status status = loops_main(context, x, 3, 2, &y, &states, &rows, &dx, &slopes);
    printf("%d %.9f %d %.9f %d %.9f\n", status == PULLBACK_OK, y, (int)rows, states[0], (int)slopes, dx[1]);
    free(states);
    free(dx);

    status = loops_main(context, x, 3, 4, &y, &states, &rows, &dx, &slopes);
    printf("%d %d %s\n", status == PULLBACK_INDEX_ERROR, dx == NULL, loops_context_error(context));
    printf("%d\n", loops_main(context, NULL, 3, 2, &y, &states, &rows, &dx, &slopes) == PULLBACK_VALUE_ERROR);
    loops_context_interrupt(context);
    printf("%d\n", loops_main(context, x, 3, 2, &y, &states, &rows, &dx, &slopes));
    loops_context_limit_memory(context, 0);
    loops_context_destroy(context);
    return 0;
}
