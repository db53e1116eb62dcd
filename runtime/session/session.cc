#include "runtime/session/session.h"

#include <utility>

namespace opforge::runtime {

void AddSessionFactory(std::string scheme, SessionMaker factory) {
  const SessionFactory::Registrar registrar(std::move(scheme), factory);
}

Status NewSession(std::shared_ptr<const Graph> graph, const SessionOptions& options,
                  std::unique_ptr<Session>* session) {
  const size_t end = options.target.find("://");
  const std::string scheme = options.target.substr(0, end == std::string::npos ? end : end + 3);
  SessionMaker factory = nullptr;
  OPFORGE_RETURN_IF_ERROR(SessionFactory::Find("kind of session for the target", scheme, &factory));
  return factory(std::move(graph), options, session);
}

}  // namespace opforge::runtime
