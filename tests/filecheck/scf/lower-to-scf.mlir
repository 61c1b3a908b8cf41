// RUN: pullback-opt %s -p lower-to-scf | filecheck %s

// CHECK:       memref.global "private" constant @constant0 : memref<2xf32> = dense<[1.0, 2.0]>

// A convolution is its seven loops.
// CHECK-LABEL: @convolution(%x: memref<1x2x6x6xf32>, %w: memref<4x2x3x3xf32>) -> memref<1x4x4x4xf32>
// CHECK:       %conv = memref.alloc() : memref<1x4x4x4xf32>
// CHECK-NEXT:  scf.for %n = %c0 to %c1 step %c1 {
// CHECK-NEXT:    scf.for %f = %c0 to %c4 step %c1 {
// CHECK-NEXT:      scf.for %oh = %c0 to %c4 step %c1 {
// CHECK-NEXT:        scf.for %ow = %c0 to %c4 step %c1 {
// CHECK-NEXT:          %0 = scf.for %c = %c0 to %c2 step %c1 iter_args(%total = %zero)
// CHECK-NEXT:            scf.for %kh = %c0 to %c3
// CHECK-NEXT:              scf.for %kw = %c0 to %c3
// CHECK-NEXT:                %3 = arith.addi %oh, %kh
// CHECK-NEXT:                %4 = arith.addi %ow, %kw
// CHECK-NEXT:                memref.load %x[%n, %c, %3, %4]
// CHECK-NEXT:                memref.load %w[%f, %c, %kh, %kw]
// CHECK-NEXT:                arith.mulf
// CHECK-NEXT:                arith.addf
// CHECK:               memref.store %0, %conv[%n, %f, %oh, %ow]
// CHECK:       func.return %conv
func.func @convolution(%x: tensor<1x2x6x6xf32>, %w: tensor<4x2x3x3xf32>) -> tensor<1x4x4x4xf32> {
  %y = graph.conv2d %x, %w : (tensor<1x2x6x6xf32>, tensor<4x2x3x3xf32>) -> tensor<1x4x4x4xf32>
  func.return %y : tensor<1x4x4x4xf32>
}

// A check is an assertion, a fused function needs no memory, and a temporary is freed after its last use.
// CHECK-LABEL: @layer
// CHECK:       memref.dim %x
// CHECK:       cf.assert {{.*}}cannot multiply
// CHECK:       %contract = memref.alloc(%size)
// CHECK-NEXT:  scf.for %m = %c0 to %size
// CHECK-NEXT:    scf.for %n =
// CHECK-NEXT:      scf.for %k =
// CHECK:       math.tanh
// CHECK-NEXT:  memref.load %constant0
// CHECK:       memref.dealloc %contract
// CHECK-NEXT:  func.return {{.*}} : f32
func.func @layer(%x: tensor<?x?xf32>, %w: tensor<3x2xf32>) -> tensor<f32> {
  %h = graph.matmul %x, %w : (tensor<?x?xf32>, tensor<3x2xf32>) -> tensor<?x2xf32>
  %t = graph.tanh %h : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %v = graph.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %y = graph.multiply %t, %v : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %s = graph.sum %y : (tensor<?x2xf32>) -> tensor<f32>
  func.return %s : tensor<f32>
}

// An argument is only borrowed, so the loop starts from a copy. Each trip frees what it has replaced.
// CHECK-LABEL: @repeat(%x: memref<3xf32>, %n: i64)
// CHECK:       memref.copy %x, %copy : memref<3xf32> to memref<3xf32>
// CHECK-NEXT:  scf.for %trip = {{.*}} iter_args(%state = %copy)
// CHECK:         math.sin
// CHECK:         memref.dealloc %state
// CHECK-NEXT:    scf.yield %sin
func.func @repeat(%x: tensor<3xf32>, %n: tensor<i64>) -> tensor<3xf32> {
  %start = graph.constant dense<0> : tensor<i64>
  %y = graph.for %i = %start to %n (%p = %x) : (tensor<3xf32>) {
    %next = graph.sin %p : (tensor<3xf32>) -> tensor<3xf32>
    graph.yield %next : tensor<3xf32>
  }
  func.return %y : tensor<3xf32>
}
