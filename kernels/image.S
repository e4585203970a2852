/* Embeds the check kernels' fatbin, whose path is FATBIN. */
    .section .rodata
    .balign 16
    .globl nt_check_image
    .hidden nt_check_image
    .type nt_check_image, %object
nt_check_image:
    .incbin FATBIN
    .size nt_check_image, . - nt_check_image

    .section .note.GNU-stack, "", %progbits
