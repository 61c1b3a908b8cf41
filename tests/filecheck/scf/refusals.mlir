// RUN: pullback-opt %s -p 'lower-to-scf,tile-loops{loops=i,j sizes=2,2}' --split-input-file --verify-diagnostics

graph.data @List { Nil(), Cons(tensor<f64>, !graph.adt<@List>) }
// expected-error @+1 {{upstream's dialects have no type for the argument or result !graph.adt<@List>}}
func.func @same(%list: !graph.adt<@List>) -> !graph.adt<@List> {
  func.return %list : !graph.adt<@List>
}

// -----

func.func @wavefront(%x: memref<8x8xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{one point may write what another reads or writes}}
  scf.for %i = %c1 to %n step %c1 {
    scf.for %j = %c1 to %n step %c1 {
      %v = memref.load %x[%j, %i] : memref<8x8xf32>
      memref.store %v, %x[%i, %j] : memref<8x8xf32>
    }
  }
  func.return
}

// -----

func.func @triangle(%x: memref<8x8xf32>, %n: index, %v: f32) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{the bounds of one are computed inside another}}
  scf.for %i = %c1 to %n step %c1 {
    scf.for %j = %i to %n step %c1 {
      memref.store %v, %x[%i, %j] : memref<8x8xf32>
    }
  }
  func.return
}

// -----

// expected-error @+1 {{upstream's dialects have no type for the argument or result !graph.ref<tensor<f64>>}}
func.func private @count(%cell: !graph.ref<tensor<f64>>, %x: tensor<f64>) -> tensor<f64> {
  %old = graph.ref_read %cell : (!graph.ref<tensor<f64>>) -> tensor<f64>
  %goes = graph.less %old, %x : (tensor<f64>, tensor<f64>) -> tensor<i1>
  %y = graph.if %goes -> tensor<f64> {
    %new = graph.add %old, %old : (tensor<f64>, tensor<f64>) -> tensor<f64>
    graph.ref_write %cell, %new : (!graph.ref<tensor<f64>>, tensor<f64>) -> ()
    %inner = func.call @count(%cell, %x) : (!graph.ref<tensor<f64>>, tensor<f64>) -> tensor<f64>
    %outer = graph.sin %inner : (tensor<f64>) -> tensor<f64>
    graph.yield %outer : tensor<f64>
  } else {
    graph.yield %old : tensor<f64>
  }
  func.return %y : tensor<f64>
}

func.func @main(%first: tensor<f64>, %x: tensor<f64>) -> tensor<f64> {
  %cell = graph.ref_create %first : (tensor<f64>) -> !graph.ref<tensor<f64>>
  %y = func.call @count(%cell, %x) : (!graph.ref<tensor<f64>>, tensor<f64>) -> tensor<f64>
  func.return %y : tensor<f64>
}
