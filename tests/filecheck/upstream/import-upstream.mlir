// RUN: pullback-opt %s --import-upstream --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: func.func @scalars(%{{.*}}: tensor<f32>, %{{.*}}: tensor<i64>) -> tensor<f32>
// CHECK: tsr.exp
func.func @scalars(%x: f32, %n: index) -> f32 {
  %y = math.exp %x : f32
  func.return %y : f32
}

// A product stays whole, for the contraction generator.
// CHECK-LABEL: func.func @matmul
// CHECK: tsr.contract {{.*}} {spec = "ac,bc->ab"}
// CHECK-NOT: graph.{{while|for}}
func.func @matmul(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  func.return %y : tensor<2x4xf32>
}

// A convolution is known by its maps, whatever its name and layout.
// CHECK-LABEL: func.func @depthwise
// CHECK: tsr.conv {{.*}}groups = 3
func.func @depthwise(%x: tensor<1x5x3xf32>, %w: tensor<2x3xf32>, %y: tensor<1x4x3xf32>) -> tensor<1x4x3xf32> {
  %z = linalg.depthwise_conv_1d_nwc_wc ins(%x, %w : tensor<1x5x3xf32>, tensor<2x3xf32>) outs(%y : tensor<1x4x3xf32>) -> tensor<1x4x3xf32>
  func.return %z : tensor<1x4x3xf32>
}

// -----

func.func @elided() -> tensor<2xf32> {
  // expected-error @+1 {{the text lacks the resource '__elided__'}}
  %y = arith.constant dense_resource<__elided__> : tensor<2xf32>
  func.return %y : tensor<2xf32>
}

// -----

func.func @half(%x: f32) -> f32 {
  %y = arith.truncf %x : f32 to f8E5M2 // expected-error {{arith.truncf: the type f8E5M2 is not supported}}
  func.return %x : f32
}

// -----

// expected-error @+1 {{the type memref<2xf32> is not supported}}
func.func @buffers(%x: memref<2xf32>) {
  func.return
}

// -----

func.func @mismatch(%a: tensor<2x3xf32>, %b: tensor<5x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  // expected-error @+1 {{linalg.matmul}}
  %y = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<5x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  func.return %y : tensor<2x4xf32>
}
