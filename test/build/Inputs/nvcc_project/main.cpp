#include <cstdio>

int tripled(int Value);

int main() { std::printf("result %d\n", tripled(7)); }
