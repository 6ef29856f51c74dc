#include <armnn/ArmNN.hpp>
#include <cstdio>

int main() {
    armnn::INetworkPtr network = armnn::INetwork::Create();
    if (!network->AddInputLayer(0)) return 1;
    std::printf("Arm NN %s built a network\n", ARMNN_VERSION);
}
