// Stands in for the CUDA driver's header of this name, with as much as our own code uses.

#ifndef OPFORGE_PLUGINS_CUDA_SIMULATOR_CUDA_H_
#define OPFORGE_PLUGINS_CUDA_SIMULATOR_CUDA_H_

#define OPFORGE_DRIVER(function) function  // It is linked in, so there is nothing to open.

enum CUresult { CUDA_SUCCESS };

using CUcontext = struct CUctx_st*;

CUresult cuCtxGetCurrent(CUcontext* context);
CUresult cuCtxSetCurrent(CUcontext context);

#endif  // OPFORGE_PLUGINS_CUDA_SIMULATOR_CUDA_H_
