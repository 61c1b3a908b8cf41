// RUN: pullback-opt %s | pullback-opt --mlir-print-op-generic | pullback-opt | filecheck %s

func.func @literals() {
  // A hexadecimal float is its bits, also those of a signalling NaN.
  // CHECK: dense<"0x000080FF"> : tensor<f32>
  %minus_infinity = graph.constant dense<0xFF800000> : tensor<f32>
  // CHECK: dense<"0x0100807F0000803F"> : tensor<2xf32>
  %nan = graph.constant dense<[0x7F800001, 1.0]> : tensor<2xf32>
  // CHECK: dense<1.0> : tensor<3xf64>
  %one = graph.constant dense<0x3FF0000000000000> : tensor<3xf64>
  // CHECK: dense<[0.0, -0.0]> : tensor<2xf64>
  %zeros = graph.constant dense<[0.0, -0.0]> : tensor<2xf64>
  // CHECK: dense<[-9223372036854775808, 255]> : tensor<2xi64>
  %integers = graph.constant dense<[-9223372036854775808, 0xFF]> : tensor<2xi64>
  // CHECK: dense<[true, false]> : tensor<2xi1>
  %flags = graph.constant dense<[true, false]> : tensor<2xi1>
  // CHECK: dense<> : tensor<0x2xf32>
  %empty = graph.constant dense<> : tensor<0x2xf32>
  func.return
}
