/* The one thing that the simulator knows about a particular program. */
#ifndef SIM_DRIVER_PYTORCH_H
#define SIM_DRIVER_PYTORCH_H

/* Does `torch.backends.cudnn.enabled = False`, if PyTorch is loaded. cuDNN has no stand-in. */
void pytorch_disable_cudnn(void);

#endif
