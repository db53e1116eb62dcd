/* libopforge.so exports its C API, the names that start with OF_. The standard ops' manifest stays
   inside. The rest is for libopforge_cluster.so of the same release, and no part of any promise. */
OPFORGE_PRIVATE {
  global:
    extern "C++" {
      opforge::host::AllocateTensor*;
      opforge::host::AllocationFailure*;
      opforge::host::BoundOp::*;
      opforge::host::CopyTensor*;
      opforge::host::FindKernel*;
      opforge::host::ProcessLock::*;
      opforge::host::ReadManifest*;
      opforge::host::Registry::*;
      opforge::host::VariableGate::*;
      opforge::runtime::AddSessionFactory*;
      opforge::runtime::CheckFeed*;
      opforge::runtime::DeviceName::*;
      opforge::runtime::ExportNode*;
      opforge::runtime::ExtendGraph*;
      opforge::runtime::FindDevices*;
      opforge::runtime::Graph::*;
      opforge::runtime::ImportGraph*;
      opforge::runtime::NewSession*;
      opforge::runtime::OpVersions::*;
      opforge::runtime::Partition::*;
      opforge::runtime::Placer::Explain*;
      opforge::runtime::Placer::Place*;
      opforge::runtime::Subgraph::Prune*;
      opforge::runtime::Trace::Record*;
    };
  local: OF_PluginManifest; [^O]*; O[^F]*;
};
