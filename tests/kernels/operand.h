/* A view that is held both on the device and on the host, where the reference can scan it. */
#ifndef TEST_OPERAND_H
#define TEST_OPERAND_H

#include "tests/kernels/device.h"
#include "tests/kernels/samples.h"

typedef struct {
    nt_view view;   /* with its device address */
    uint8_t *bytes; /* the host's copy of its span */
    CUdeviceptr allocation;
} operand;

/* The view starts after `lead` poisoned elements, and ends at its allocation's last byte. */
operand operand_new(nt_view view, unsigned lead, content kind);
void operand_free(operand *held);

/* Changes the host's copy; operand_upload() then sends all changes to the device. */
void operand_put(operand *held, uint64_t offset, uint64_t bits);
void operand_upload(const operand *held);

/* Fails the running test unless these are the statistics of the whole operand. */
void assert_stats_of(const operand *held, const nt_stats *found);

/* Scans them in one launch, and holds each result against the reference. */
void assert_scans_agree(const operand *operands, unsigned count);

#endif
