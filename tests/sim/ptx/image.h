/* Finds the PTX text in a program's image. */
#ifndef SIM_PTX_IMAGE_H
#define SIM_PTX_IMAGE_H

#include "tests/sim/ptx/arena.h"

/* The newest PTX that the device can run, unpacked into `owner` if need be. Fails if none. */
const char *image_text(const void *image, arena *owner);

#endif
