// RUN: pullback-opt %s -p expand | filecheck %s

// An operator that computes does so in f32, and rounds once.
// CHECK-LABEL: @mean
// CHECK: tsr.cast {{.*}} {dtype = f32}
// CHECK: tsr.sum {{.*}} -> tensor<f32>
// CHECK: tsr.div {{.*}} -> tensor<f32>
// CHECK-NEXT: tsr.cast {{.*}} {dtype = f16}
// CHECK-NEXT: func.return
func.func @mean(%x: tensor<100000xf16>) -> tensor<f16> {
  %y = graph.mean %x : (tensor<100000xf16>) -> tensor<f16>
  func.return %y : tensor<f16>
}

// One that only moves elements converts nothing.
// CHECK-LABEL: @choose
// CHECK-NOT: f32
// CHECK: dense<[0.10009765625, -0.0]> : tensor<2xbf16>
// CHECK-NOT: f32
func.func @choose(%c: tensor<2xi1>, %x: tensor<2xbf16>) -> tensor<2xbf16> {
  %k = graph.constant dense<[0.1, -0.0]> : tensor<2xbf16>
  %y = graph.where %c, %x, %k : (tensor<2xi1>, tensor<2xbf16>, tensor<2xbf16>) -> tensor<2xbf16>
  func.return %y : tensor<2xbf16>
}
