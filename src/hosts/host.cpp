#include "hosts/host.hpp"

#include "hosts/actor_host.hpp"
#include "hosts/inquiry_host.hpp"

namespace starflow {

std::unique_ptr<Runtime> host_for(const LocalActor& actor, const Surroundings& around, std::size_t capacity,
                                  Runtime::Done done) {
  if (actor.web) return inquiry_host(actor, *actor.web, around, capacity, std::move(done));
  return std::make_unique<ActorHost>(actor, capacity, std::move(done), around.gate);
}

}  // namespace starflow
