// Nets of layers, for training: Blob, Layer, Net, the built-in layers and the optimizers.
//
//   nn::Net net;
//   net.AddInput("x", DT_FLOAT, {-1, 3});
//   net.AddInput("y", DT_FLOAT, {-1, 1});
//   net.AddLayer(std::make_shared<nn::Linear>(3, 1), {"x"}, {"fit"});
//   net.AddLayer(std::make_shared<nn::SquaredError>(), {"fit", "y"}, {"loss"});
//   OPFORGE_RETURN_IF_ERROR(net.Compile(nn::SGD(0.1f)));
//   OPFORGE_RETURN_IF_ERROR(net.Step({{"x", xs}, {"y", ys}}, &loss));

#ifndef OPFORGE_NN_H_
#define OPFORGE_NN_H_

#include "opforge/cc/layer.h"
#include "opforge/cc/layers.h"
#include "opforge/cc/net.h"
#include "opforge/client.h"

#endif  // OPFORGE_NN_H_
